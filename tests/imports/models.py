"""A site with several shops, whose people import their own products and orders."""

from django.core.exceptions import ValidationError
from django.db import models


class Named(models.Model):
    name = models.CharField(max_length=50)

    class Meta:
        abstract = True

    def __str__(self):
        return self.name


class Shop(Named):
    pass


class Tag(Named):
    pass


class Brand(Named):
    shop = models.ForeignKey(Shop, models.CASCADE, null=True)
    code = models.CharField(max_length=10)


class Product(Named):
    shop = models.ForeignKey(Shop, models.CASCADE)
    sku = models.CharField(max_length=20)
    barcode = models.CharField(max_length=13, null=True, blank=True, unique=True)
    price = models.DecimalField(max_digits=8, decimal_places=2, default=0)
    launched = models.DateField(null=True, blank=True)
    brand = models.ForeignKey(Brand, models.CASCADE, null=True, blank=True)
    replaces = models.ForeignKey("self", models.CASCADE, null=True, blank=True)
    tags = models.ManyToManyField(Tag, blank=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        unique_together = [("shop", "sku")]

    def clean(self):
        if self.name == "Gift" and self.price:
            raise ValidationError({"price": ValidationError("A gift is free.", "gift")})
        self.name = self.name.replace("  ", " ")


class Order(models.Model):
    number = models.CharField(max_length=10, unique=True)
    customer = models.CharField(max_length=50)

    def __str__(self):
        return self.number


class OrderLine(models.Model):
    order = models.ForeignKey(Order, models.CASCADE, related_name="lines")
    sku = models.CharField(max_length=20)
    quantity = models.PositiveIntegerField()

    def __str__(self):
        return self.sku


class Article(models.Model):
    """It has no unique key, so a row that is written twice shows."""

    sku = models.CharField(max_length=20)
    name = models.CharField(max_length=50, blank=True)
    price = models.DecimalField(max_digits=8, decimal_places=2)
    launched = models.DateField(null=True, blank=True)

    def __str__(self):
        return self.sku
