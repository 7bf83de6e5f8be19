"""One model for each package."""

from auditlog.registry import auditlog
from django.db import models
from django_countries.fields import CountryField
from django_fsm import FSMField
from djmoney.models.fields import MoneyField
from djmoney.models.validators import MinMoneyValidator
from mptt.models import MPTTModel, TreeForeignKey
from multiselectfield import MultiSelectField
from parler.models import TranslatableModel, TranslatedFields
from polymorphic.models import PolymorphicModel
from safedelete.models import SafeDeleteModel
from simple_history.models import HistoricalRecords
from sortedm2m.fields import SortedManyToManyField
from taggit.managers import TaggableManager
from treebeard.mp_tree import MP_Node


class Coded(models.Model):
    code = models.CharField(max_length=10, unique=True)

    class Meta:
        abstract = True

    def __str__(self):
        return self.code


class Named(Coded):
    name = models.CharField(max_length=20)

    class Meta:
        abstract = True


class Tracked(Named):
    history = HistoricalRecords()


class Audited(Named):
    pass


auditlog.register(Audited)


class Vehicle(Named, PolymorphicModel):
    pass


class Car(Vehicle):
    doors = models.IntegerField(default=4)


class Translated(Named):
    pass


class Genre(Named, MPTTModel):
    parent = TreeForeignKey("self", models.CASCADE, null=True, blank=True)

    class MPTTMeta:
        order_insertion_by = ["name"]


class Priced(Named):
    price = MoneyField(
        max_digits=8, decimal_places=2, default_currency="EUR", validators=[MinMoneyValidator(1)]
    )


class Folder(Named, SafeDeleteModel):
    parent = models.ForeignKey("self", models.CASCADE, null=True, blank=True)


class Tagged(Named):
    tags = TaggableManager(blank=True)


class Article(Coded, TranslatableModel):
    translations = TranslatedFields(name=models.CharField(max_length=20))


class Node(Named, MP_Node):
    pass


class Versioned(Named):
    pass


class Playlist(Named):
    genres = SortedManyToManyField(Genre, blank=True)


class Contact(Named):
    markets = CountryField(multiple=True, blank=True)
    languages = MultiSelectField(choices=[("en", "English"), ("de", "German")], blank=True)


class Ticket(Named):
    state = FSMField(default="new", protected=True)


class Plain(Named):
    price = models.DecimalField(max_digits=8, decimal_places=2, default=0)
    in_stock = models.BooleanField(default=True)
    checked = models.DateTimeField(null=True, blank=True)
    genre = models.ForeignKey(Genre, models.CASCADE, null=True, blank=True)
