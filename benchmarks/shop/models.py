from django.db import models


class Note(models.Model):
    number = models.IntegerField()

    def __str__(self):
        return str(self.number)


class Trade(models.Model):
    reference = models.BigIntegerField(unique=True)
    symbol = models.CharField(max_length=12)
    quantity = models.IntegerField()
    price = models.DecimalField(max_digits=12, decimal_places=4)
    day = models.DateField()
    settled = models.BooleanField()

    def __str__(self):
        return str(self.reference)
