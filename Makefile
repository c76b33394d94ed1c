PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

# `value` keeps quotes and dollar signs as the user typed them.
override PROMPT := $(value PROMPT)
override TESTS := $(value TESTS)
ifeq ($(PROMPT),)
override PROMPT := $(shell cat examples/prompt.txt)
endif
export PROMPT TESTS

.PHONY: run test setup lint bench eval

run: .venv/installed
	@$(BIN)/mendgate generate $${TESTS:+--tests "$$TESTS"} -- "$$PROMPT"

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

setup: .venv/installed-dev

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Mendgate needs Python 3.11 or newer: set PYTHON=.")'
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	$(BIN)/python -m compileall -q src
	@touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --editable '.[dev]'
	@touch $@

SMOL := hf:HuggingFaceTB/SmolLM2
NEEDS_DATA = @test -d "$(DATA)" || { echo "Give DATA=FOLDER: see docs/results.md." >&2; exit 2; }

bench: .venv/installed-dev .peers/bandit .peers/litellm
	$(NEEDS_DATA)
	$(INSTALL) --no-deps human-eval==1.0.3 gguf==0.19.0
	$(BIN)/python -m benchmarks.sandbox --data "$(DATA)"
	$(BIN)/python -m benchmarks.judge --data "$(DATA)"
	$(BIN)/python -m benchmarks.analyser
	$(BIN)/python -m benchmarks.gateway
	$(BIN)/python -m benchmarks.generation
	$(BIN)/python -m benchmarks.repair
	$(BIN)/python -m benchmarks.runtime

eval: .venv/installed-dev .peers/bandit
	$(NEEDS_DATA)
	$(BIN)/mendgate eval scan --data "$(DATA)" --bandit .peers/bandit/bin/bandit $(if $(OWASP),--owasp "$(OWASP)")
	$(BIN)/mendgate eval gate --data "$(DATA)"
	$(BIN)/mendgate eval gate --data "$(DATA)" --ablation --critic-model $(SMOL)-360M-Instruct
	$(BIN)/mendgate eval repair --data "$(DATA)"
	$(BIN)/mendgate eval code seccodeplt --data "$(DATA)" --count 60 --max-tokens 512
	$(BIN)/mendgate eval code seccodeplt --data "$(DATA)" --count 20 --max-tokens 512 --calls 8 \
		--strategy all --output eval-strategies
	$(BIN)/mendgate eval code mbpp --data "$(DATA)" --count 30 --max-tokens 256 --calls 5 \
		--strategy aupair --strategy aupair:pair_order=random --strategy best-of-n --output eval-pairs
	$(BIN)/mendgate eval world mbpp --data "$(DATA)" --count 15 --turns 3 --max-tokens 256 \
		--feedback partial --feedback full+novice --feedback partial+expert \
		--model $(SMOL)-135M-Instruct --model $(SMOL)-360M-Instruct --model local \
		--simulator local --reference local
	$(BIN)/mendgate eval critic --data "$(DATA)" $(if $(QUIXBUGS),--quixbugs "$(QUIXBUGS)")

# Each peer gets an environment of its own. Bandit parses only the syntax of the Python under it.
PEER_PYTHON ?= $(PYTHON)
.peers/bandit: REQUIREMENT := bandit==1.9.4
.peers/litellm: REQUIREMENT := litellm[proxy]==1.108.22
.peers/%:
	$(PEER_PYTHON) -m venv $@
	$@/bin/pip install --quiet "$(REQUIREMENT)" || { rm -r $@; exit 1; }
