"""Checks of the arguments that the bounds share. Each returns a plain Python number."""

from numbers import Real

from walshfit.core import arguments


def whole(name: str, value: float, *, least: int = 1) -> int:
    """The sizes in a bound are often typed as floats, such as 1e6."""
    typed_as_float = isinstance(value, float) and value.is_integer()
    return arguments.whole(name, int(value) if typed_as_float else value, least)


def proportion(name: str, value: float, *, allow_one: bool = False) -> float:
    if not isinstance(value, Real) or not (0 < value < 1 or (allow_one and value == 1)):
        top = "at most" if allow_one else "below"
        raise ValueError(f"{name} must be above 0 and {top} 1, such as 0.1, not {value!r}.")
    return float(value)


def positive(name: str, value: float, *, allow_zero: bool = False) -> float:
    if not isinstance(value, Real) or not (0 < value < float("inf") or (allow_zero and value == 0)):
        raise ValueError(
            f"{name} must be a finite number {'from' if allow_zero else 'above'} 0, not {value!r}."
        )
    return float(value)


def size(n: int, degree: int, *, least: int = 1) -> tuple[int, int]:
    n, degree = whole("n", n), whole("degree", degree, least=least)
    if degree > n:
        raise ValueError(f"degree is {degree}, but a function of {n} variables has degree at most {n}.")
    return n, degree
