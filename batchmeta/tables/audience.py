"""Who reads an error about a table, which decides the remedy that it suggests."""

from enum import Enum, auto


class Audience(Enum):
    """A reader's options are set by a programmer, and a `Table`'s by whoever has the file."""

    PROGRAMMER = auto()
    UPLOADER = auto()

    @classmethod
    def of(cls, table: object | None) -> "Audience":
        """Return the audience of a step, given the `Table` that it reads, if any."""
        return cls.UPLOADER if table else cls.PROGRAMMER

    def advice(self, to_programmer: str, to_uploader: str) -> str:
        """Choose between two wordings."""
        return to_uploader if self is Audience.UPLOADER else to_programmer
