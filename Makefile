PYTHON ?= python3
VENV ?= .venv
PACKAGE ?= -e ".[dev]"
INSTALL = $(VENV)/bin/python -m pip install --disable-pip-version-check --constraint constraints.txt
READY = $(VENV)/.installed

.PHONY: run test lint screenshot setup

run: $(READY)
	$(VENV)/bin/stagewise serve --open $(ARGS)

test: $(READY)
	$(VENV)/bin/python -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: $(READY)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

screenshot: $(READY)
	$(VENV)/bin/python -m tests.browser.screenshot docs/screenshot.png

setup: $(READY)

# The target is pip, because a venv that failed half-way already has its python.
$(VENV)/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Stagewise needs Python 3.11 or newer. Name one with PYTHON=...")'
	$(PYTHON) -m venv $(VENV)

# On Linux the default torch is the CUDA build, several GB. Without a GPU, try the CPU build once.
$(READY): pyproject.toml constraints.txt | $(VENV)/bin/pip
	@if [ "$$(uname -s)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
	  $(INSTALL) --no-deps --retries 0 --timeout 10 --index-url https://download.pytorch.org/whl/cpu torch \
	    || echo "The CPU build of torch is out of reach, so the default build will be installed."; \
	fi
	$(INSTALL) $(PACKAGE)
	@touch $@
