"""A run's status lines and bar as MCP progress, whose value must always rise."""

import math
from typing import NamedTuple

from cmdloom.agents.toolbox.sending import sendable
from cmdloom.running.state import RunState

_STEP = 0.001


class Status(NamedTuple):
    """What a run shows at one moment."""

    message: str | None = None
    done: float | None = None
    total: float | None = None

    @classmethod
    def of(cls, state: RunState) -> "Status":
        done, total = state.progress or (None, None)
        message = " - ".join(filter(None, (state.status, state.sub_status)))
        return cls(sendable(message) or None, _finite(done), _finite(total))


class Meter:
    """Follows the bar while it rises; otherwise adds a tiny step."""

    def __init__(self) -> None:
        self._value: float | None = None
        self._highest = -math.inf

    def advance(self, status: Status) -> tuple[float, float | None, str | None]:
        """The progress, the total and the message of the next notification."""
        least = (
            0.0 if self._value is None else max(round(self._value + _STEP, 6), math.nextafter(self._value, math.inf))
        )
        done, total = status.done, status.total
        value = self._value = done if done is not None and (self._value is None or done > self._value) else least
        if done is None or done < self._highest:  # A restarted bar would show a wrong percentage.
            return value, None, status.message
        self._highest = done
        return value, total and max(total, value), status.message


def _finite(number: object) -> float | None:
    try:
        return value if math.isfinite(value := float(number)) else None  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return None
