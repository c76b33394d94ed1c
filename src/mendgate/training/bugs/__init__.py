"""Known bugs, and what is learned from them: a reward model and a critic."""
