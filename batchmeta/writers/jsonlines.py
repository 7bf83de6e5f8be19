"""`JsonLinesWriter`."""

import json
from typing import Any

from pydantic_core import to_jsonable_python

from batchmeta.exceptions import OutputError
from batchmeta.writers.parts import PartWriter


def _jsonable(value: Any) -> Any:
    # A set's order differs between processes, and a restart must write the same bytes.
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    return to_jsonable_python(value)


to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_jsonable).encode


class JsonLinesWriter(PartWriter):
    """Writes each item as a line of JSON in UTF-8. Decimals, dates and UUIDs become strings."""

    def file_format(self) -> dict[str, Any]:
        """Return the settings that a restart must not change."""
        return {"kind": "JSON Lines"}

    def __call__(self, items: list[Any], /) -> None:
        try:
            data = "".join(f"{to_json(item)}\n" for item in items).encode()
        except (TypeError, ValueError) as error:
            raise OutputError(f"Cannot write an item to {self.path} as JSON: {error}.") from error
        self.append(data)
