"""Whether an item changes a stored row, and how a preview shows that.

Values are compared here and not in SQL, which may take `a` for `A`, and cannot see through a field
that encrypts. In doubt, a row counts as changed.
"""

import copy
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import compress
from operator import ne
from types import NoneType
from typing import Any

from django.conf import settings
from django.db import models
from django.utils.timezone import get_default_timezone, make_naive
from django.utils.translation import gettext as _

from batchmeta.results.credentials import is_credential
from batchmeta.utils.text import MASK
from batchmeta.writers.model.cleaning import native_type
from batchmeta.writers.model.lookups import describe
from batchmeta.writers.model.relations import id_field, may_keep_order, takes_names
from batchmeta.writers.model.rows import Column, is_expression, kinds_of
from batchmeta.writers.model.shown import in_current_zone, visibly
from batchmeta.writers.model.target import Field, Target, is_djangos
from batchmeta.writers.reporting import Change


def differing(field: Field, new: Column, old: Column) -> Iterator[int]:
    """Yield the indexes at which the new value would not be stored as the old one is."""
    kinds = kinds_of(new)
    if not kinds <= {native_type(field), NoneType} or (datetime in kinds and not settings.USE_TZ):
        new, old = ([as_stored(field, value) for value in each] for each in (new, old))
    return compress(range(len(new)), map(ne, new, old))


def as_stored(field: Field, value: Any) -> Any:
    """Return a form in which two values are equal only if they are stored alike."""
    if isinstance(value, datetime) and value.tzinfo and not settings.USE_TZ:
        # Such a site reads every time back in its own zone, and without one.
        return make_naive(value, get_default_timezone())
    if value is None or type(value) is native_type(field):
        return value
    if is_expression(value) or is_new_file(value):
        return object()
    if isinstance(field, models.JSONField):
        # To Python, true is equal to 1. Keys are sorted once they are text.
        return json.dumps(json.loads(json.dumps(value, cls=field.encoder)), sort_keys=True)
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    # A field of your own may prepare equal values differently, as one that encrypts does.
    if is_djangos(type(field).get_prep_value):
        return field.get_prep_value(value)
    return type(value), value


def is_new_file(value: Any) -> bool:
    """Whether a value is a file that saving its row would put into a storage."""
    return hasattr(value, "chunks") and not getattr(value, "_committed", False)


def snapshot(target: Target, instance: models.Model, names: Iterable[str]) -> dict[str, Any]:
    """Return an instance's loaded fields and its other attributes among `names`."""
    loaded = [field.attname for field in target.fields if field.attname in vars(instance)]
    others = [name for name in names if name not in target.by_attname]
    values = {name: getattr(instance, name, None) for name in (*loaded, *others)}
    # Validation may change a JSON value in place.
    return {k: copy.deepcopy(v) if type(v) in (dict, list) else v for k, v in values.items()}


def differences(
    target: Target, old: Mapping[str, Any], new: Mapping[str, Any]
) -> dict[str, tuple[Any, Any]]:
    """Return the old and the new value of each attribute that differs between two snapshots."""
    pairs = {}
    for name, value in new.items():
        field, was = target.by_attname.get(name), old.get(name)
        if field is None:
            differs = was != value
        elif getattr(field, "auto_now", False) or (was is value and not is_new_file(value)):
            differs = False
        else:
            differs = as_stored(field, was) != as_stored(field, value)
        if differs:
            pairs[name] = was, value
    return pairs


def sample(
    target: Target, key: Mapping[str, Any], pairs: Mapping[str, tuple[Any, Any]], *, is_new: bool
) -> Change:
    """Describe a row's change. `pairs` has old and new values, and like `key` is by attribute."""
    own_key = [field for field in target.key if field not in target.scope.values]
    shown = {}
    for name, pair in pairs.items():
        field = target.by_attname.get(name)
        if field not in target.scope.values and not getattr(field, "auto_now", False):
            shown[field.name if field else name] = _shown_pair(target, name, pair, is_new=is_new)
    own_key = [field for field in own_key if not is_new or key.get(field.attname) is not None]
    described = describe(own_key, [in_current_zone(key.get(field.attname)) for field in own_key])
    return Change("create" if is_new else "update", described, shown)


def _shown_pair(target: Target, name: str, pair: Sequence[Any], *, is_new: bool) -> list[Any]:
    field = target.by_attname.get(name)
    if is_credential(name):
        old, new = (MASK if each else _shown(target, field, each) for each in pair)
        return [old, _("%s (another)") % MASK if old == new == MASK else new]
    old, new = (in_current_zone(_shown(target, field, each)) for each in pair)
    if field and field.is_relation and old == new and not is_new:
        # Related rows may share a name.
        old, new = (f"{old} ({_ids(field, each)})" for each in pair)
    return [old, new] if is_new else visibly(old, new)


def _ids(field: Field, value: Any) -> str:
    members = value if field.many_to_many else [value]
    return ", ".join(str(getattr(each, "pk", each)) for each in members)


def _shown(target: Target, field: Any, value: Any) -> Any:
    """Show related rows as the admin does, and not by their ids."""
    if value is None or field is None:
        return value
    if not field.is_relation:
        is_plain = is_djangos(type(field)) and not isinstance(field, models.FileField)
        return value if is_plain else str(value)
    members = value if field.many_to_many else [value]
    if not takes_names(field) and not any(isinstance(each, models.Model) for each in members):
        related = field.related_model._base_manager.using(target.using)
        members = related.filter(**{f"{id_field(field).name}__in": members})
    names = [*map(str, members)]
    return ", ".join(names if may_keep_order(field) else sorted(names))
