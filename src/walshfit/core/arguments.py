"""What counts as a whole number in a user's arguments. True and False never do."""

from numbers import Integral
from typing import Any


def is_integer(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_count(value: Any) -> bool:
    return is_integer(value) and value >= 1


def whole(name: str, value: Any, least: int = 1, most: int | None = None) -> int:
    """A Python int, because a NumPy integer would overflow silently in a formula."""
    if not is_integer(value) or value < least or (most is not None and value > most):
        span = f"of at least {least}" if most is None else f"from {least} to {most:,}"
        raise ValueError(f"{name} must be a whole number {span}, not {value!r}.")
    return int(value)
