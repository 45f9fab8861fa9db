PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= test,lint

.PHONY: demo quick test test-lowest lint docs benchmark corpus conformance

demo: .venv-demo/installed
	rm -rf build/demo && mkdir -p build/demo
	.venv-demo/bin/cmdloom -C build/demo init dice > /dev/null
	.venv-demo/bin/cmdloom -C build/demo/dice run roll 20
	.venv-demo/bin/cmdloom -C build/demo/dice run --lang ja roll --help
	.venv-demo/bin/cmdloom -C build/demo/dice docs --dir build/demo/site
	cp examples/greet/greet.py build/demo
	.venv-demo/bin/cmdloom -C build/demo import greet:cli --dir greet-cli > /dev/null
	.venv-demo/bin/cmdloom -C build/demo/greet-cli run hello Ada --loud
	.venv-demo/bin/cmdloom -C build/demo/greet-cli i18n add ja
	cp examples/greet/ja.po build/demo/greet-cli/src/greet_cli/locales/ja/LC_MESSAGES/messages.po
	.venv-demo/bin/cmdloom -C build/demo/greet-cli run --lang ja hello --help

# On another Python: make test PYTHON=python3.13 VENV=.venv-3.13
test: $(VENV)/installed
	$(VENV)/bin/python -m pytest -n auto

# The tests that start no process or browser, without the slowest of those.
SLOW = examples tests/agents/runner tests/agents/server tests/agents/toolbox/test_discover.py \
  tests/agents/toolbox/test_schemas.py tests/terminal/test_front_ends_agree.py tests/examples tests/tools/test_diff.py \
  tests/tools/importing tests/manual tests/runtime/parsing/test_size_limits.py tests/compiler/test_size_limits.py
quick: $(VENV)/installed
	env -u PYTHONDONTWRITEBYTECODE $(VENV)/bin/python -m pytest tests -n auto -q -p quick $(addprefix --ignore=,$(SLOW))

test-lowest:
	mkdir -p build && $(PYTHON) .ci/lowest_versions.py > build/lowest.txt
	$(MAKE) test VENV=.venv-lowest EXTRAS=test PINS="--constraint build/lowest.txt"

lint: $(VENV)/installed
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy --strict
	$(VENV)/bin/mypy --strict --platform win32
	$(VENV)/bin/lint-imports

docs: $(VENV)/installed
	$(VENV)/bin/cmdloom -C . docs --dir docs/commands

benchmark: $(VENV)/installed
	unset PYTHONDONTWRITEBYTECODE; missed=0; for name in start_up dispatch results mcp_round_trip discover memory_retrieve scaling; do \
	  $(VENV)/bin/python benchmarks/$$name.py || missed=1; done; exit $$missed

# Real programs, imported and compared with their own parsers.
corpus: .venv-corpus/installed
	.venv-corpus/bin/python benchmarks/corpus.py

# The official MCP conformance suite, which needs Node 22 or later. Its stable release lacks protocol 2026-07-28.
CONFORMANCE = 0.2.0-alpha.12
conformance: $(VENV)/installed
	@node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)' || \
	  { echo "make conformance needs Node 22 or later on PATH." >&2; exit 1; }
	npm install --prefix build/conformance --no-save --no-package-lock --ignore-scripts --no-audit --no-fund \
	  @modelcontextprotocol/conformance@$(CONFORMANCE)
	env -u CMDLOOM_SERVE_TOKEN $(VENV)/bin/python tests/conformance/run.py build/conformance/node_modules/.bin/conformance

.venv-corpus/installed: pyproject.toml benchmarks/corpus.txt
	$(PYTHON) -m venv .venv-corpus
	.venv-corpus/bin/python -m pip install --quiet --requirement benchmarks/corpus.txt --editable .
	touch $@

.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/python -m pip install --quiet --editable .
	touch $@

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet $(PINS) --editable ".[$(EXTRAS)]"
	touch $@
