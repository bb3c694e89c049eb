PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: repro grid test lint current lock

repro: .venv/installed
	.venv/bin/dvc repro

# Estevam et al.'s figure of codebook size against window. Commit your changes first.
SIZES ?= 100,500,1000,1500,2000
WINDOWS ?= 5,15,30
grid: .venv/installed
	.venv/bin/dvc exp run --queue evaluate@estevam -n grid -S codebook.k=$(SIZES) -S cooccurrence.window=$(WINDOWS)
	.venv/bin/dvc exp run --run-all -j 2
	.venv/bin/eventcap ablation codebook.k cooccurrence.window --only 'grid-*' --metric 'estevam.bmt_v_sm.*' --name grid

test: lint
	OMP_NUM_THREADS=1 .venv/bin/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

# The committed settings are the demo's, and dvc.lock was made by this code.
current: .venv/installed
	cmp params.yaml profiles/demo.yaml
	.venv/bin/python -m eventcap.project.currency

.venv/installed: requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --constraint requirements.lock --editable ".[dev,ray]"
	touch $@

# Pin what .venv holds now. Without its local tag, torch's pin fits the CPU and CUDA builds alike.
lock:
	.venv/bin/pip freeze --exclude eventcap | sed 's/+cpu$$//' > requirements.lock
