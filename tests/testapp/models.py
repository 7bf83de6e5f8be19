from django.db import models


class Row(models.Model):
    """No unique constraint, so that a row written twice shows."""

    number = models.IntegerField()
    tag = models.CharField(max_length=100, default="", blank=True)
    pid = models.IntegerField(default=0)

    def __str__(self):
        return f"{self.tag} {self.number}"


class Parent(models.Model):
    def __str__(self):
        return str(self.pk)


class Strict(models.Model):
    """A constraint of each kind."""

    number = models.IntegerField(unique=True)
    parent = models.ForeignKey(Parent, models.CASCADE, null=True)
    amount = models.IntegerField(default=0)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(amount__gte=0), name="positive")]

    def __str__(self):
        return str(self.number)
