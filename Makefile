PYTHON ?= python3

.PHONY: demo test lint docs

demo: .venv-demo/installed
	rm -rf build/demo && mkdir -p build/demo
	.venv-demo/bin/cmdloom -C build/demo init dice > /dev/null
	.venv-demo/bin/cmdloom -C build/demo/dice run roll 20
	.venv-demo/bin/cmdloom -C build/demo/dice run --lang ja roll --help
	.venv-demo/bin/cmdloom -C build/demo/dice docs --dir build/demo/site

test: .venv/installed
	.venv/bin/python -m pytest -n auto

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy --strict
	.venv/bin/lint-imports

docs: .venv/installed
	.venv/bin/cmdloom -C . docs --dir docs/commands

.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/python -m pip install --quiet --editable .
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --editable ".[test,lint]"
	touch $@
