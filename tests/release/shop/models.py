from django.db import models


class Sale(models.Model):
    """With no unique column, so that a row that is written twice shows."""

    tag = models.CharField(max_length=20)
    number = models.IntegerField()

    def __str__(self):
        return f"{self.tag} {self.number}"


class Article(models.Model):
    sku = models.CharField(max_length=20, unique=True)
    name = models.CharField(max_length=20)

    def __str__(self):
        return self.sku
