"""What the tests of readers and writers read and write."""

import uuid
from datetime import timedelta

from django.core.validators import MinValueValidator
from django.db import models
from django.db.models.functions import Lower


class Brand(models.Model):
    code = models.CharField(max_length=10, unique=True)
    name = models.CharField(max_length=50, blank=True)
    country = models.CharField(max_length=2, blank=True)

    class Meta:
        ordering = ["-name"]

    def __str__(self):
        return self.code


class Product(models.Model):
    sku = models.CharField(max_length=20, unique=True)
    name = models.CharField(max_length=50)
    price = models.DecimalField(max_digits=9, decimal_places=2, null=True, blank=True)
    stock = models.IntegerField(default=0, validators=[MinValueValidator(0)])
    weight = models.FloatField(null=True, blank=True)
    launched = models.DateField(null=True, blank=True)
    checked = models.DateTimeField(null=True, blank=True)
    active = models.BooleanField(default=True, blank=True)
    size = models.CharField(max_length=1, blank=True, choices=[("S", "Small"), ("L", "Large")])
    barCode = models.CharField(max_length=13, null=True, blank=True, unique=True)
    details = models.JSONField(null=True, blank=True)
    brand = models.ForeignKey(Brand, models.CASCADE, null=True, blank=True)
    created = models.DateTimeField(auto_now_add=True)
    modified = models.DateTimeField(auto_now=True)

    def __str__(self):
        return self.sku


class Category(models.Model):
    code = models.CharField(max_length=10, unique=True)
    parent = models.ForeignKey("self", models.CASCADE, null=True, blank=True)

    def __str__(self):
        return self.code


class Shelf(models.Model):
    pk = models.CompositePrimaryKey("aisle", "level")
    aisle = models.IntegerField()
    level = models.IntegerField()
    label = models.CharField(max_length=10)

    def __str__(self):
        return self.label


class WordsField(models.TextField):
    """A list, stored as text."""

    def to_python(self, value):
        return value.split() if isinstance(value, str) else value

    def from_db_value(self, value, expression, connection):
        return self.to_python(value)

    def get_prep_value(self, value):
        return None if value is None else " ".join(self.to_python(value))


class Specimen(models.Model):
    """A column of every kind."""

    key = models.IntegerField(unique=True)
    text = models.TextField(blank=True, db_column="Odd Name")
    note = models.CharField(max_length=20, null=True, blank=True, default="none")
    big = models.BigIntegerField(null=True)
    ratio = models.FloatField(null=True)
    amount = models.DecimalField(max_digits=12, decimal_places=3, null=True)
    flag = models.BooleanField(null=True)
    day = models.DateField(null=True)
    moment = models.DateTimeField(null=True)
    time = models.TimeField(null=True)
    span = models.DurationField(default=timedelta)
    token = models.UUIDField(default=uuid.UUID(int=7))
    address = models.GenericIPAddressField(null=True)
    data = models.JSONField(null=True, blank=True, default=dict)
    blob = models.BinaryField(null=True, blank=True)
    words = WordsField(null=True, blank=True)
    rank = models.IntegerField(db_default=5)
    lowered = models.GeneratedField(
        expression=Lower("note"), output_field=models.TextField(), db_persist=True
    )
    touched = models.DateTimeField(auto_now=True)

    def __str__(self):
        return str(self.key)


class InitialField(models.CharField):
    def pre_save(self, model_instance, add):
        return model_instance.title[:1]


class Article(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    title = models.CharField(max_length=20)
    initial = InitialField(max_length=1)

    def __str__(self):
        return self.title
