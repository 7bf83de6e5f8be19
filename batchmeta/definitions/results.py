"""What is kept of the value that a job returns."""

from typing import Any, NoReturn

from batchmeta.exceptions import ResultNotStored
from batchmeta.results.jsonable import to_json
from batchmeta.results.outcome import StepOutcome
from batchmeta.utils import text


class UnstoredResult:
    """Takes the place of a result that could not be stored. To use it raises `ResultNotStored`."""

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def __repr__(self) -> str:
        return f"<UnstoredResult: {self.reason}>"

    def refuse(self, *arguments: object) -> NoReturn:
        """Raise `ResultNotStored`."""
        raise ResultNotStored(f"The job completed, but its result was not stored. {self.reason}")

    __bool__ = __len__ = __iter__ = __getitem__ = __int__ = __float__ = refuse


def storable_result(returned: Any) -> Any:
    """Return a job's return value as JSON, or an `UnstoredResult`. The job completes either way."""
    if returned is None:
        return None
    try:
        return to_json(returned, _without_readers, strict=True)
    except Exception as error:
        return UnstoredResult(text.summarise(error))


def split_result(result: Any) -> tuple[Any, str | None]:
    """Return a job's result and None, or else None and why the result was not stored."""
    return (None, result.reason) if isinstance(result, UnstoredResult) else (result, None)


def _without_readers(value: Any) -> Any:
    """Leave out the members of an outcome that only read from history."""
    if not isinstance(value, StepOutcome):
        return value
    return {name: item for name, item in vars(value).items() if name not in ("skips", "_children")}
