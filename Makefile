BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
PYTHON_VERSION := $(shell cat .python-version)
VENV_PYTHON := $(BIN)/python$(PYTHON_VERSION)

.PHONY: e2e-kind demo test test-fast lint pytest install format protos constraints

demo: .venv/.serve  ## Start the server, annotate the Iliad's opening through gRPC, and stop.
	@$(BIN)/python scripts/demo.py

test: lint pytest

test-fast: .venv/.all  ## The unit tests alone.
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup tests/unit

lint: .venv/.all
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

pytest: .venv/.all
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup --durations 10

e2e-kind:  ## Install the chart on a new kind cluster, and call every service. It needs Docker.
	scripts/e2e_kind.sh

install: .venv/.all  ## Everything, training included, with the command at .venv/bin/deltos.

format: .venv/.all
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

protos: .venv/.all  ## Regenerate the gRPC stubs.
	PATH="$(CURDIR)/$(BIN):$$PATH" python -m grpc_tools.protoc -Iprotos \
		--python_out=protos --mypy_out=quiet:protos --grpc_python_out=protos protos/deltos_protos/v1/*.proto
	cd protos/deltos_protos/v1 && rm document_pb2_grpc.py edition_pb2_grpc.py senses_pb2_grpc.py

constraints: .venv/.all  ## Pin the latest releases that install together.
	$(BIN)/uv pip compile pyproject.toml --all-extras --upgrade --quiet --no-header --no-annotate \
		--python $(VENV_PYTHON) --output-file constraints.txt

# An environment of another Python version is replaced.
$(VENV_PYTHON):
	@python=$(or $(PYTHON),$$(scripts/find_python.sh)) && "$$python" -m venv --clear .venv
	@test -x $@ || { echo "Deltos needs Python $(PYTHON_VERSION): run make without PYTHON" >&2; exit 1; }

.venv/.serve: pyproject.toml constraints.txt | $(VENV_PYTHON)
	@echo "Installing Deltos in .venv..." >&2
	@$(PIP) --editable '.[cpu,serve]'
	@touch $@

.venv/.all: pyproject.toml constraints.txt | $(VENV_PYTHON)
	@echo "Installing Deltos, with training and the checks, in .venv..." >&2
	@$(PIP) --editable '.[cpu,serve,batch,cluster,train,pretrained,dev]'
	@touch $@ .venv/.serve
