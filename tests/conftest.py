from django.db import connection


def pytest_collection_modifyitems(config, items):
    def applies(item):
        marks = {mark.name for mark in item.iter_markers()}
        if connection.vendor == "sqlite":
            return "postgresql" not in marks
        return not marks & {"sqlite", "once"}

    config.hook.pytest_deselected(items=[item for item in items if not applies(item)])
    items[:] = filter(applies, items)
