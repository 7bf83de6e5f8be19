PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PORT ?= 8000
export MYSQL_PREFIX ?= $(CURDIR)/.mysql
export MONGODB_PREFIX ?= $(CURDIR)/.mongodb
export KUBERNETES_PREFIX ?= $(CURDIR)/.kubernetes
NEWEST := $(CURDIR)/.venv-newest
SERVERS := $(VENV)/servers $(MYSQL_PREFIX)/bin/mysqld $(MONGODB_PREFIX)/bin/mongod
CONDA := micromamba create --quiet --yes --override-channels -c conda-forge --prefix
DRIVER_TESTS := tests/databases tests/queue tests/worker/test_crashes.py tests/writers/test_round_trip.py
# The other tests need little but Django, whose lowest version differs only in its patches.
LIBRARY_TESTS := $(addprefix tests/,api celery_bridge commands databases definitions imports interop \
	models observing queue readers schedules writers worker/test_crashes.py worker/test_process.py)

.PHONY: demo serve test test-all test-slow test-mysql test-others test-newest test-oldest test-packages
.PHONY: walk lint bench chaos fleet interop kubernetes docs environments

demo: $(VENV)/site
	$(BIN)/python manage.py migrate --verbosity 0
	$(BIN)/python manage.py demo

serve: $(VENV)/site
	$(BIN)/python manage.py migrate --verbosity 0
	$(BIN)/python manage.py serve --port $(PORT)

test: $(VENV)/development
	$(BIN)/python -m tests --share -m "not slow" $(ARGS)

interop: $(VENV)/development
	$(BIN)/python -m tests.interop $(ARGS)

chaos: $(VENV)/development
	$(BIN)/python -m tests.chaos $(ARGS)

fleet: $(VENV)/psycopg2
	$(BIN)/python -m tests.fleet $(ARGS)

kubernetes: $(VENV)/development $(KUBERNETES_PREFIX)/keda
	$(BIN)/python -m tests.deploy $(ARGS)

docs: $(VENV)/docs
	$(BIN)/python -m sphinx --quiet --fail-on-warning --fresh-env --conf-dir docs/site . build/docs

bench: $(VENV)/development
	$(BIN)/python -m benchmarks $(ARGS)

# MariaDB's server and client library come from the system, and the others from conda-forge.
test-all: $(SERVERS)
	$(BIN)/python -m tests $(ARGS)
	$(BIN)/python -m tests --on mysql --on mariadb --on mongodb -m "not portable" $(ARGS)

# `test-all` takes too long for CI, which runs `test` and these three parts of it.
test-slow: $(VENV)/development
	$(BIN)/python -m tests --on postgresql --alone -m slow $(ARGS)

test-mysql: $(SERVERS)
	$(BIN)/python -m tests --on mysql -m "not portable" $(ARGS)

test-others: $(SERVERS)
	$(BIN)/python -m tests --on mariadb -m "not portable" $(DRIVER_TESTS) tests/schema tests/release $(ARGS)
	$(BIN)/python -m tests --on mongodb $(ARGS)
	$(BIN)/python -m tests --on sqlite -m "not slow and not once" tests/engine $(ARGS)

test-packages: $(VENV)/packages
	$(BIN)/python -m tests --ds tests.packages.settings tests/packages $(ARGS)

test-newest: $(NEWEST)/development
	$(NEWEST)/bin/python -m tests --on postgresql --alone --ds tests.contrary.settings -m "not slow" $(ARGS)

# Each directory goes ahead of the pinned versions on the path.
test-oldest: $(VENV)/oldest $(VENV)/psycopg2
	PYTHONPATH=$(abspath $(VENV))/oldest $(BIN)/python -m tests --on postgresql --alone -m "not portable and not slow" \
		$(LIBRARY_TESTS) $(ARGS)
	PYTHONPATH=$(abspath $(VENV))/psycopg2 $(BIN)/python -m tests --on postgresql $(DRIVER_TESTS)

walk: $(VENV)/development
	$(BIN)/python -m tests.docs.walk wheel
	$(BIN)/python -m tests.docs.walk git

lint: $(VENV)/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

environments: $(SERVERS) $(VENV)/packages $(NEWEST)/development $(VENV)/oldest $(VENV)/psycopg2

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/site: requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements.txt
	touch $@

$(VENV)/development: requirements-dev.txt $(VENV)/site
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	touch $@

$(VENV)/servers: requirements-servers.txt $(VENV)/development
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements-servers.txt
	touch $@

$(VENV)/packages: requirements-packages.txt $(VENV)/development
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements-packages.txt
	touch $@

$(VENV)/docs: requirements-docs.txt $(VENV)/development
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements-docs.txt
	touch $@

$(VENV)/oldest: pyproject.toml $(VENV)/development
	rm -rf $@
	$(BIN)/python -m tests.release.oldest | xargs $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-warn-conflicts --target $@

# Django takes psycopg2 only if psycopg cannot be imported.
$(VENV)/psycopg2: $(VENV)/development
	rm -rf $@
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --target $@ psycopg2-binary==2.9.5
	echo 'raise ModuleNotFoundError("Hidden to test psycopg2", name="psycopg")' >$@/psycopg.py

$(NEWEST)/development: requirements.txt requirements-dev.txt requirements-newest.txt
	$(CONDA) $(NEWEST) python=3.13 pip
	$(NEWEST)/bin/python -m pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	$(NEWEST)/bin/python -m pip install --quiet --disable-pip-version-check -r requirements-newest.txt
	touch $@

$(MYSQL_PREFIX)/bin/mysqld:
	$(CONDA) $(MYSQL_PREFIX) mysql-server=8.4

$(MONGODB_PREFIX)/bin/mongod:
	$(CONDA) $(MONGODB_PREFIX) mongodb=8

$(KUBERNETES_PREFIX)/keda: tests/deploy/requirements.txt | $(KUBERNETES_PREFIX)/bin/kubectl $(VENV)/development
	rm -rf $@
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-warn-conflicts --target $@ -r $<

$(KUBERNETES_PREFIX)/bin/kubectl:
	$(CONDA) $(KUBERNETES_PREFIX) kubernetes-server=1.34 kubernetes-client=1.34 etcd
