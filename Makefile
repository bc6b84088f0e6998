BIN := .venv/bin
INSTALLED := .venv/installed
UV ?= $(firstword $(wildcard $(BIN)/uv) uv)
LOCK = $(UV) pip compile pyproject.toml --quiet --universal --python-version 3.11 \
	--annotation-style line --custom-compile-command "make lock" --extra procfile

# `make PYTHON=...` names one. Otherwise the first of these that suits is taken.
CANDIDATES := $(or $(PYTHON),python3 python3.14 python3.13 python3.12 python3.11 python)
SUITS := import sys; v = sys.version_info[:3]; assert (3, 11) <= v < (3, 15) and v != (3, 14, 1); print(*v)
version_of = $(shell $(1) -c '$(SUITS)$(2)' 2>/dev/null)
SUITABLE = $(firstword $(foreach python,$(CANDIDATES),$(if $(call version_of,$(python)),$(python))))
NO_PYTHON := Pomescope needs Python 3.11 to 3.14, except 3.14.1, and found none in: $(CANDIDATES). \
	Install one, or give its path as PYTHON=

# Empty if its Python is unsuitable, is gone, or was upgraded from under its packages.
VENV_VERSION := $(call version_of,$(BIN)/python,; import pip)
WANTED_VERSION := $(if $(PYTHON),$(call version_of,$(PYTHON)),$(VENV_VERSION))

.PHONY: install lock test lint run demo

install: $(INSTALLED)

ifneq ($(VENV_VERSION),$(or $(WANTED_VERSION),none))
.PHONY: new-venv
$(INSTALLED): new-venv
# By its real path, since the Python that the PATH gives may be the one in .venv.
new-venv:
	"$(shell $(or $(SUITABLE),$(error $(NO_PYTHON))) -c 'import os, sys; print(os.path.realpath(sys.executable))')" \
		-m venv --clear .venv
endif

$(INSTALLED): requirements-dev.txt pyproject.toml
	$(BIN)/python -m pip install --quiet -r requirements-dev.txt --editable .
	touch $@

# Keeps the locked versions where the ranges allow. `make lock UPGRADE=--upgrade` takes the newest.
lock:
	$(LOCK) $(UPGRADE) --output-file requirements.txt
	$(LOCK) $(UPGRADE) --extra dev --constraint requirements.txt --output-file requirements-dev.txt

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest

run: $(INSTALLED)
	$(BIN)/honcho start --port 8501

demo: $(INSTALLED)
	$(BIN)/pomescope --study demo demo --dashboard
