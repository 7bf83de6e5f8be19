"""Models on which writing in bulk is apt to differ from saving one item after another."""

from django.db import models
from django.db.models import F, Max, Q


class Named(models.Model):
    class Meta:
        abstract = True

    def __str__(self):
        return str(self.pk)


class Person(Named):
    """Nullable unique text, a second unique key, and a conditional one."""

    name = models.CharField(max_length=5, unique=True)
    email = models.EmailField(max_length=50, null=True, blank=True, unique=True)
    note = models.CharField(max_length=5, null=True, blank=True)
    desk = models.IntegerField(null=True, blank=True)
    active = models.BooleanField(default=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["desk"], condition=Q(active=True), name="one_at_a_desk")
        ]


class Stock(Named):
    """A check over two columns."""

    sku = models.CharField(max_length=5, unique=True)
    stock = models.IntegerField(default=0)
    reserved = models.IntegerField(default=0)

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(reserved__lte=F("stock")), name="within_stock")
        ]


class Employee(Named):
    """A self-reference, and a check that only the database makes."""

    code = models.CharField(max_length=5, unique=True)
    manager = models.ForeignKey("self", models.DO_NOTHING, null=True, blank=True)
    grade = models.IntegerField(default=0)

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(grade__gte=0), name="graded")]


class Node(Named):
    """A self-reference that every row must have."""

    code = models.CharField(max_length=5, unique=True)
    parent = models.ForeignKey("self", models.DO_NOTHING)


class LowerField(models.CharField):
    def pre_save(self, model_instance, add):
        value = getattr(model_instance, self.attname).lower()
        setattr(model_instance, self.attname, value)
        return value


class LabelField(models.CharField):
    def pre_save(self, model_instance, add):
        return f"{model_instance.title}:{model_instance.pages}"


class FirstTitleField(models.CharField):
    def pre_save(self, model_instance, add):
        return model_instance.title if add else getattr(model_instance, self.attname)


class Book(Named):
    """Derived fields, the key among them."""

    code = LowerField(max_length=5, unique=True)
    title = models.CharField(max_length=5)
    pages = models.IntegerField(default=0)
    label = LabelField(max_length=20, editable=False)
    first_title = FirstTitleField(max_length=5, editable=False)


class TurnField(models.IntegerField):
    def pre_save(self, model_instance, add):
        if not add:
            return getattr(model_instance, self.attname)
        return type(model_instance).objects.aggregate(n=Max(self.attname, default=0))["n"] + 1


class Ticket(Named):
    """A field that derives its value from the other rows."""

    code = models.CharField(max_length=5, unique=True)
    seats = models.IntegerField(default=1)
    turn = TurnField(editable=False, default=0)


class Seat(Named):
    """A composite primary key."""

    pk = models.CompositePrimaryKey("row", "number")
    row = models.IntegerField()
    number = models.IntegerField()
    holder = models.CharField(max_length=5, null=True, blank=True, unique=True)


class Price(Named):
    """A composite key in which NULL is a value. Only PostgreSQL has the constraint."""

    sku = models.CharField(max_length=5)
    region = models.CharField(max_length=5, null=True, blank=True)
    amount = models.IntegerField()
    note = models.CharField(max_length=5, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["sku", "region"], nulls_distinct=False, name="one_price"
            )
        ]


class Offer(Named):
    price = models.ForeignKey(Price, models.DO_NOTHING)


class Reading(Named):
    """Columns that are checked as text, and sent to PostgreSQL without being converted."""

    number = models.IntegerField(unique=True)
    amount = models.DecimalField(max_digits=4, decimal_places=2)
    ratio = models.FloatField(null=True, blank=True)
    day = models.DateField(null=True, blank=True)
    moment = models.DateTimeField(null=True, blank=True)
    valid = models.BooleanField(null=True, blank=True)
    remark = models.TextField(blank=True)
    total = models.BigIntegerField(null=True, blank=True)
    exact = models.DecimalField(max_digits=11, decimal_places=3, null=True, blank=True)


class Kit(Stock):
    """A second table."""

    parts = models.IntegerField(default=0)


class Note(Named):
    """A number that `save()` works out, and a file."""

    stock = models.ForeignKey(Stock, models.CASCADE)
    file = models.FileField(blank=True)

    class Meta:
        order_with_respect_to = "stock"


class Visible(models.Manager):
    def get_queryset(self):
        return super().get_queryset().filter(hidden=False)


class Page(Named):
    """A manager that hides rows, limited choices, links, and a file."""

    code = models.CharField(max_length=5, unique=True)
    title = models.CharField(max_length=20, blank=True)
    hidden = models.BooleanField(default=False)
    file = models.FileField(blank=True)
    parent = models.ForeignKey("self", models.CASCADE, null=True, blank=True)
    owner = models.ForeignKey(
        Person, models.CASCADE, null=True, blank=True, limit_choices_to={"active": True}
    )
    readers = models.ManyToManyField(Person, blank=True, related_name="+")
    twins = models.ManyToManyField("self", blank=True)

    objects = Visible()
    all_objects = models.Manager()  # noqa: DJ012


class Post(Named):
    """A `save()` that fills a unique slug, which is required."""

    title = models.CharField(max_length=20)
    slug = models.SlugField(unique=True)
    views = models.IntegerField(default=0)

    def save(self, *args, **kwargs):
        self.slug = self.slug or self.title.lower()
        super().save(*args, **kwargs)
