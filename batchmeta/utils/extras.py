"""The error for an optional library that is not installed."""

from django.core.exceptions import ImproperlyConfigured


def missing_library(purpose: str, package: str) -> ImproperlyConfigured:
    """Return an error that tells a user whom to ask, and that person what to install."""
    return ImproperlyConfigured(
        f"This site cannot {purpose} yet. Ask its administrator to install the Python package "
        f"{package}."
    )
