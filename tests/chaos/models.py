from django.db import models
from django.db.models.functions import Now


class Row(models.Model):
    """What jobs write. No unique constraint, so that a row written twice shows."""

    tag = models.CharField(max_length=100, db_index=True)
    number = models.IntegerField()

    def __str__(self):
        return f"{self.tag} {self.number}"


class Source(models.Model):
    """What jobs read."""

    text = models.TextField()

    def __str__(self):
        return self.text


class Order(models.Model):
    """Written in the transaction that enqueues the job with its tag."""

    tag = models.CharField(max_length=100)

    def __str__(self):
        return self.tag


class Start(models.Model):
    """The first thing that a job with a rate writes, dated by the database."""

    owner = models.TextField()
    at = models.DateTimeField(db_default=Now())

    def __str__(self):
        return self.owner


class Letter(models.Model):
    """Written in the transaction that sends a message, once `send` has returned."""

    tag = models.CharField(max_length=100, db_index=True)
    value = models.IntegerField()
    began_at = models.DateTimeField()
    accepted_at = models.DateTimeField(db_default=Now())

    def __str__(self):
        return f"{self.tag} {self.value}"


class Answer(models.Model):
    """What one call of a job's function got from a sleep or a wait."""

    tag = models.CharField(max_length=100)
    place = models.TextField()
    value = models.IntegerField(null=True)
    at = models.DateTimeField(db_default=Now())

    def __str__(self):
        return f"{self.tag} {self.place}"


class Tenure(models.Model):
    """One claim on one attempt. Triggers keep this table and the next: see `journal`."""

    owner = models.TextField(primary_key=True)
    attempt = models.BigIntegerField(db_index=True)
    lineage = models.UUIDField(db_index=True)
    type = models.TextField()
    token = models.BigIntegerField()
    worker = models.TextField(db_index=True)
    began = models.FloatField()
    outcome = models.TextField(null=True, help_text="The job's status once the claim has ended.")
    error = models.TextField(null=True)
    lease_left = models.FloatField(null=True)

    def __str__(self):
        return self.owner


class Write(models.Model):
    """A statement that an owner has committed."""

    owner = models.TextField(db_index=True)
    is_work = models.BooleanField(help_text="Rows or a checkpoint, and not just a start.")

    def __str__(self):
        return self.owner
