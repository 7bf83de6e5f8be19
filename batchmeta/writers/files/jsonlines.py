"""`JsonLinesWriter`."""

from typing import Any

from batchmeta.exceptions import OutputError
from batchmeta.tables.export_values import to_json
from batchmeta.writers.files.parts import PartWriter


class JsonLinesWriter(PartWriter):
    """Writes each item as a line of JSON in UTF-8.

    Decimals, dates, durations and UUIDs become strings, and bytes become Base64.
    """

    def file_format(self) -> dict[str, Any]:
        """Return the settings that a restart must not change."""
        return {"kind": "JSON Lines"}

    def __call__(self, items: list[Any], /) -> None:
        try:
            data = "".join(f"{to_json(item)}\n" for item in items).encode()
        except (TypeError, ValueError) as error:
            raise OutputError(f"Cannot write an item to {self.path} as JSON: {error}.") from error
        self.append(data)
