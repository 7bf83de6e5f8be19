"""Sets Django up, once for the driver and once for the process from which workers are forked."""

import os
import time
from urllib.parse import urlsplit

import django
from django.db import Error, connection, connections

from batchmeta.databases import dialect

PATIENCE = 60
"""Seconds after which what has not happened counts as stalled, however busy the machine is."""


def connect(url):
    """Point this process, and those that it starts, at a database."""
    os.environ.update(DATABASE_URL=url, DJANGO_SETTINGS_MODULE="tests.chaos.settings")
    django.setup()
    connections.close_all()
    address = urlsplit(url)
    connection.settings_dict.update(PORT=address.port, NAME=address.path[1:])


def ask(question):
    """Call `question` until the database answers. The driver suffers the outages too."""
    give_up = time.monotonic() + PATIENCE
    while True:
        try:
            return question()
        except Error as error:
            if not dialect().is_outage(error) or time.monotonic() > give_up:
                raise
        connections.close_all()
        time.sleep(0.1)


def eventually(condition, patience=PATIENCE):
    """Return the condition's first true value, or None once patience has run out."""
    give_up = time.monotonic() + patience
    while not (value := ask(condition)):
        if time.monotonic() > give_up:
            return None
        time.sleep(0.1)
    return value


def query(sql, *parameters):
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters or None)
        return cursor.fetchall() if cursor.description else None
