"""The code, the reference and the pinned list all have one public surface."""

import pytest

from tests.release import surface
from tests.release.surface import listed

pytestmark = pytest.mark.once


def as_sets(names):
    return {key: set(values) for key, values in names.items()}


def test_it_is_as_pinned():
    assert list(surface.lines()) == surface.PINNED.read_text().splitlines()


def test_the_reference_lists_each_modules_names():
    assert as_sets(listed("Names")) == as_sets(surface.modules())


def test_the_reference_lists_the_settings_the_checks_and_the_exceptions():
    assert listed("Settings").keys() == surface.settings().keys()
    assert sorted(listed("System checks")) == surface.checks()
    assert sorted(", ".join(listed("Exceptions")).split(", ")) == sorted(surface.exceptions())


def test_the_reference_lists_the_commands_with_their_options():
    commands = surface.commands().items()
    options = {verb: [flag for flag in flags if flag.startswith("-")] for verb, flags in commands}
    assert listed("Commands") == options


def test_the_reference_lists_the_routes():
    routes = [(method, path) for method, paths in listed("Routes").items() for path in paths]
    assert sorted(routes) == surface.routes()
