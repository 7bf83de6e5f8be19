PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PORT ?= 8000
export MYSQL_PREFIX ?= $(CURDIR)/.mysql
export MONGODB_PREFIX ?= $(CURDIR)/.mongodb

.PHONY: demo serve test test-all lint bench chaos interop

demo: $(VENV)/site
	$(BIN)/python manage.py migrate --verbosity 0
	$(BIN)/python manage.py demo

serve: $(VENV)/site
	$(BIN)/python manage.py migrate --verbosity 0
	$(BIN)/python manage.py serve --port $(PORT)

test: $(VENV)/development
	$(BIN)/python -m tests $(ARGS)

interop: $(VENV)/development
	$(BIN)/python -m tests.interop $(ARGS)

chaos: $(VENV)/development
	$(BIN)/python -m tests.chaos $(ARGS)

bench: $(VENV)/development
	$(BIN)/python -m benchmarks $(ARGS)

# MariaDB's server and client library come from the system, and the others from conda-forge.
test-all: test $(VENV)/servers $(MYSQL_PREFIX)/bin/mysqld $(MONGODB_PREFIX)/bin/mongod
	$(BIN)/python -m tests --on mariadb --on mysql --on mongodb -m "not portable" $(ARGS)

lint: $(VENV)/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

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

$(MYSQL_PREFIX)/bin/mysqld:
	micromamba create --quiet --yes --prefix $(MYSQL_PREFIX) --override-channels -c conda-forge mysql-server=8.4

$(MONGODB_PREFIX)/bin/mongod:
	micromamba create --quiet --yes --prefix $(MONGODB_PREFIX) --override-channels -c conda-forge mongodb=8
