"""Columns for SVG charts. Geometry goes in attributes, which a strict CSP allows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

GAP = 0.15
LEAST_HEIGHT = 0.03


@dataclass(frozen=True)
class ChartColumn:
    """One column of a chart, with its geometry as percentages."""

    subject: Any
    x: str
    y: str
    width: str
    height: str


def percent(share: float) -> str:
    """Format a share from 0 to 1 as an SVG percentage."""
    return f"{share:.2%}"


def columns(values: Sequence[tuple[Any, float]], slots: int) -> list[ChartColumn]:
    """Draw each subject's value to the scale of the largest, ending at the right edge."""
    top = max((value for _, value in values), default=0)
    drawn = []
    for slot, (subject, value) in enumerate(values, slots - len(values)):
        height = max(value / top, LEAST_HEIGHT) if value > 0 else 0
        geometry = ((slot + GAP / 2) / slots, 1 - height, (1 - GAP) / slots, height)
        drawn.append(ChartColumn(subject, *map(percent, geometry)))
    return drawn
