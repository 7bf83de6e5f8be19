import os
import signal

import django

from tests.testapp.models import Row

if django.VERSION < (6, 0):
    from django_tasks import task
else:
    from django.tasks import task


@task
def add(a, b=0):
    return (a + b,)


@task
async def create_row(number):
    await Row.objects.acreate(number=number)
    return number


@task
def divide(a, b):
    return a / b


@task(backend="retrying", takes_context=True)
def third_time_lucky(context):
    if context.attempt < 3:
        raise ConnectionError(f"attempt {context.attempt}")
    return context.task_result.id


@task(takes_context=True)
def dies_once(context):
    if context.attempt == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    return "survived"
