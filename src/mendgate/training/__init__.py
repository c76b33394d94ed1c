"""Learning: the gate's judges, golden pairs for repair, and the bug critic."""

CAUSAL_BASE = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
CAUSAL_CASES = 800
CRITIQUES = 400
