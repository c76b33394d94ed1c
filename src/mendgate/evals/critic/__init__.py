"""The bug critic, measured on programs with known bugs and on their correct twins."""
