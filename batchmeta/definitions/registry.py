"""The definitions by name. Only what is registered here ever runs."""

from collections import ChainMap
from collections.abc import Mapping

from batchmeta import signals
from batchmeta.definitions.definition import BatchDefinition, Definition, PreviewDefinition
from batchmeta.exceptions import UnknownJob
from batchmeta.utils.text import clean

definitions: dict[str, Definition] = {}
partitions: dict[str, Definition] = {}
"""The bodies of partitions. Workers run them, but nobody can enqueue one."""
unlisted: dict[str, Definition] = {}
"""Previews, and the jobs behind a model's admin. Workers run them, but no name launches one."""
renamed: dict[str, Definition] = {}
"""A copy of each job or partition under each of its former names."""
clashes: list[tuple[Definition, Definition]] = []
"""Pairs that have one name. A system check reports them."""


def runnable() -> Mapping[str, Definition]:
    """Return everything that a worker can run, by name, former names too."""
    return ChainMap(definitions, partitions, unlisted, renamed)


def queues() -> set[str]:
    """Return the queues that the code names."""
    return {"default", *(each.options.queue for each in runnable().values())}


def register(definition: Definition, among: dict[str, Definition] | None = None) -> None:
    """Add a definition to `definitions`, or to `among`. Note a clash if its name is taken."""
    earlier = runnable().get(definition.name)
    # A module that is imported again registers the same functions again.
    # Previews clash only where their jobs do, which is reported once.
    is_preview = isinstance(definition, PreviewDefinition)
    if earlier and earlier.origin != definition.origin and not is_preview:
        clashes.append((earlier, definition))
    (definitions if among is None else among)[definition.name] = definition
    if isinstance(definition, BatchDefinition) and among is not renamed:
        register(definition.for_previews(), unlisted)
    for name in definition.was:
        register(definition.named(name), renamed)
        signals.NamedSignal.current_names[name] = definition.name


def current_name(name: str) -> str:
    """Return the name that a stored job's definition has now."""
    return signals.NamedSignal.current_names.get(name, name)


def previewed(name: str) -> BatchDefinition | None:
    """Return the batch job that stored jobs of this name preview, if they are previews."""
    preview = unlisted.get(name) or unlisted.get(current_name(name))
    return preview.of if isinstance(preview, PreviewDefinition) else None


def get(name: str) -> Definition:
    """Return the job that has or had this name, or raise `UnknownJob`."""
    try:
        return definitions.get(name) or definitions[current_name(name)]
    except KeyError:
        known = clean(", ".join(sorted(definitions)) or "none", 300)
        raise UnknownJob(f"There is no job named {clean(name, 200)!r}. Known: {known}.") from None
