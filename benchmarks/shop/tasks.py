from django_tasks import task


@task
def noop(number):
    pass
