"""Work with numbers."""

from datetime import date
from enum import Enum
from pathlib import Path
from typing import Literal


class Unit(Enum):
    METRE = "m"


def scale_all(values: list[float], by: int = 2, unit: Unit = Unit.METRE, loud: bool = False, key=abs) -> list[str]:
    """Scale the values.

    Args:
        values: What to scale.
        by: The factor.

    Returns:
        The scaled values.
    """
    return [f"{key(value) * by}{unit.value}" for value in values]


async def when(day: date, *, style: Literal["a", "b"], out: Path | None = None):
    return day.year


def _private():
    pass
