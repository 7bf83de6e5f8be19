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


class OwnTrade(Trade):
    class Meta:
        proxy = True

    def save(self, *args, **kwargs):
        self.symbol = self.symbol.upper()
        super().save(*args, **kwargs)


class Customer(models.Model):
    def __str__(self):
        return str(self.pk)


class Country(models.Model):
    code = models.CharField(max_length=4, unique=True)

    def __str__(self):
        return self.code


class Order(models.Model):
    number = models.CharField(max_length=20, unique=True)
    customer = models.ForeignKey(Customer, models.PROTECT)
    country = models.ForeignKey(Country, models.PROTECT)
    status = models.CharField(max_length=4, choices=[(s, s) for s in ("open", "paid", "sent")])
    name = models.CharField(max_length=100)
    street = models.CharField(max_length=100)
    city = models.CharField(max_length=100)
    postcode = models.CharField(max_length=10)
    phone = models.CharField(max_length=20, blank=True)
    product = models.CharField(max_length=100)
    note = models.TextField(blank=True)
    quantity = models.PositiveIntegerField()
    price = models.DecimalField(max_digits=10, decimal_places=2)
    discount = models.DecimalField(max_digits=4, decimal_places=1, null=True, blank=True)
    weight = models.FloatField(null=True, blank=True)
    parcels = models.SmallIntegerField(null=True, blank=True)
    gift = models.BooleanField()
    ordered = models.DateField()
    shipped = models.DateField(null=True, blank=True)
    changed = models.DateTimeField()

    def __str__(self):
        return self.number

    def copy_country_template(self):
        """How django-postgres-copy finds a country by its code."""
        return '(SELECT id FROM shop_country WHERE code = "%(name)s")'


class Article(models.Model):
    code = models.CharField(max_length=20, unique=True)
    origin = models.ForeignKey(Country, models.PROTECT, related_name="+")
    markets = models.ManyToManyField(Country, related_name="+")

    def __str__(self):
        return self.code
