import io

from django.core.management import call_command


def batch(*arguments):
    """Run `manage.py batch` in this process, and return what it prints."""
    call_command("batch", *map(str, arguments), stdout=(output := io.StringIO()))
    return output.getvalue()
