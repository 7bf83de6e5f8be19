from django.db import models


class Lock(models.Model):
    """A row that a job locks, and that its successor needs."""

    name = models.TextField(primary_key=True)

    def __str__(self):
        return self.name
