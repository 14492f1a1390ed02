# Every path here is relative, so the checkout may sit in a folder with spaces in its name.
PYTHON ?= python3
JOBS ?= 2

# The conda environment from environment.yml is used if it is active; otherwise .venv is.
CONDA := $(shell ls -d "$$CONDA_PREFIX"/lib/python*/site-packages/weightedbn-*.dist-info \
	"$$CONDA_PREFIX"/conda-meta/papermill-*.json >/dev/null 2>&1 && echo yes)
PY := $(if $(CONDA),"$$CONDA_PREFIX/bin/python",.venv/bin/python)
ENV := $(if $(CONDA),environment.yml,.venv/.installed)

export PYTHONPATH := $(CURDIR)/lib
# One thread for each process: results repeat bit for bit, and parallel jobs do not compete.
export OMP_NUM_THREADS := 1
export OPENBLAS_NUM_THREADS := 1
export MKL_NUM_THREADS := 1
# The file's name reaches the recipe through the environment, unread by make or the shell.
override PARAMS := $(value PARAMS)
export PARAMS

# Committed outputs look up to date in a fresh clone, so make follows untracked stamps instead.
STAMPS := build/.stamps
NOTEBOOKS := $(basename $(notdir $(wildcard notebooks/[0-9]*.py)))
REPORT_CODE := $(addprefix lib/weightedbn/bundle/,chapters.py render.py report.py)
LIBRARY := $(filter-out $(REPORT_CODE),$(wildcard lib/weightedbn/*.py lib/weightedbn/*/*.py))
PAGES := $(wildcard report/*.md report/*/*.md report/theme/*.* report/theme/*/*.*)
REPORT := report/report.pdf report/claims.json report/html/index.html
if_missing = $(if $(filter-out $(wildcard $(1)),$(1)),FORCE)

.PHONY: all run test lint lab bench mutants seeds lock clean help built FORCE
.DELETE_ON_ERROR:
.SECONDEXPANSION:
MAKEFLAGS += --no-builtin-rules --no-print-directory

all: $(ENV) ## run the notebooks, then write the figures, the HTML report and the PDF
	@$(MAKE) $(if $(findstring -j,$(MAKEFLAGS)),,-j$(JOBS)) built

built: $(STAMPS)/report
	@cat $<

run: $(ENV) ## build a report for your own prior: make run PARAMS=my_prior.yml
	@$(PY) -m weightedbn.bundle run -- "$$PARAMS"

test: $(ENV) ## run the tests, then check the committed notebooks' outputs with nbval
	$(PY) -m pytest -q -n $(JOBS)
	@copy=$$(mktemp -d) && trap 'rm -rf "$$copy"' EXIT && cp -R notebooks "$$copy" && \
	cp tests/nbval_conftest.py "$$copy/conftest.py" && \
	$(PY) -m pytest -q -n $(JOBS) --dist loadfile --nbval --nbval-current-env \
		--rootdir "$$copy" "$$copy"/notebooks/[0-9]*.ipynb

lint: $(ENV) ## run ruff on all code, and mypy on the library
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy

lab: $(ENV) ## open the paired notebooks in JupyterLab
	$(PY) -m jupyterlab notebooks

bench: $(ENV) ## measure speed and memory, and write report/checks/benchmarks.md
	$(PY) -m tests.benchmarks.run

mutants: $(ENV) ## plant errors in the library, and write report/checks/mutants.md
	$(PY) -m tests.robustness.mutants

seeds: $(ENV) ## rerun the claims under 20 other seeds, and write report/checks/seeds.md
	$(PY) -m tests.robustness.seeds

lock: $(ENV) ## bring requirements.lock in line with pyproject.toml
	$(PY) -m uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras pyproject.toml --output-file requirements.lock

clean: ## remove build/ and the HTML, so that the next `make all` reruns everything
	rm -rf build report/html

help: ## list these targets
	@sed -n 's/^\([a-z]*\):.*## /\1|/p' Makefile | awk -F'|' '{printf "  make %-8s %s\n", $$1, $$2}'

.venv/.installed: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	@echo "Setting up .venv from requirements.lock"
	@test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	@.venv/bin/python -m pip install --quiet --constraint requirements.lock uv
	@.venv/bin/python -m uv pip install --quiet --compile-bytecode --python .venv/bin/python \
		--requirements requirements.lock --editable .
	@touch $@

# A stamp lists the files that its notebook wrote. It bears the time at which the run began, so
# an edit made during the run is not missed.
$(STAMPS)/%: notebooks/%.py $(LIBRARY) $(ENV) $$(call if_missing,$$(shell cat $$@ 2>/dev/null))
	@echo "Running $<"
	@mkdir -p $(@D) && rm -f $@ && touch $@.began
	@$(PY) -m weightedbn.bundle notebook $< > $@.files
	@touch -r $@.began $@.files && mv $@.files $@ && rm $@.began

$(STAMPS)/13_priors_compared: $(wildcard notebooks/priors/*.yml)

$(STAMPS)/report: $(addprefix $(STAMPS)/,$(NOTEBOOKS)) $(PAGES) $(REPORT_CODE) \
		$(call if_missing,$(REPORT))
	@echo "Building the report"
	@$(PY) -m weightedbn.bundle report > $@.summary
	@mv $@.summary $@
