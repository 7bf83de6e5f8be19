from django.core.validators import MinValueValidator
from django.db import models


class Country(models.Model):
    code = models.CharField(max_length=2, unique=True)
    name = models.CharField(max_length=100)
    continent = models.CharField(max_length=2)
    # The summary, which the import's last step fills in.
    region_count = models.PositiveIntegerField(default=0)
    navaid_count = models.PositiveIntegerField(default=0)

    class Meta:
        verbose_name_plural = "countries"

    def __str__(self) -> str:
        return self.name


class Region(models.Model):
    code = models.CharField(max_length=10, unique=True)
    local_code = models.CharField(max_length=10, blank=True)
    name = models.CharField(max_length=200)
    country = models.ForeignKey(Country, models.CASCADE, related_name="regions")

    def __str__(self) -> str:
        return self.name


class Navaid(models.Model):
    """A radio beacon for aircraft. Its id is the one in the source."""

    id = models.BigIntegerField(primary_key=True)
    ident = models.CharField(max_length=10)
    name = models.CharField(max_length=200)
    type = models.CharField(max_length=10)
    frequency_khz = models.IntegerField(validators=[MinValueValidator(1)])
    latitude_deg = models.FloatField(null=True, blank=True)
    longitude_deg = models.FloatField(null=True, blank=True)
    elevation_ft = models.IntegerField(null=True, blank=True)
    country = models.ForeignKey(Country, models.CASCADE, related_name="navaids")

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(frequency_khz__gt=0), name="navaid_frequency_is_positive"
            )
        ]

    def __str__(self) -> str:
        return f"{self.name} ({self.ident})"
