"""Refusing a scan that is ill-posed or out of reach, before any work."""

from numbers import Real
from typing import Any

from walshfit.core.arguments import is_count, is_integer
from walshfit.search.backend import Backend
from walshfit.search.cost import count_terms, scan_work
from walshfit.search.engine import thread_count
from walshfit.search.simd import usable_paths

MOST_TERMS_RETURNED = 10_000_000  # as Python tuples, these take about 2 GB
_CARD_SPEED = 1e14  # `cost.scan_work` that a GPU with tensor cores does in a second: an order of magnitude


def require_count(name: str, value: Any) -> None:
    if not is_count(value):
        raise ValueError(f"{name} is {value!r}. Give a whole number, 1 or more.")


def require_options(top: Any, n_jobs: Any, max_hours: Any) -> None:
    """Check the options that every kind of scan has."""
    require_count("top", top)
    if n_jobs is not None and (not is_integer(n_jobs) or n_jobs == 0):
        raise ValueError(f"n_jobs is {n_jobs!r}. Give a number of threads, or -1 for every core.")
    if not isinstance(max_hours, Real) or not float(max_hours) > 0:
        raise ValueError(f"max_hours is {max_hours!r}. Give a positive number, or float('inf') for no limit.")


def speedup(backend: Backend) -> float:
    """Roughly how many times faster than two of this machine's cores a back end scans, and at least 1."""
    return max(1.0, _capacity(backend, 2)[0] / (2 * usable_paths()[0].speed))


def _capacity(backend: Backend, threads: int) -> tuple[float, str]:
    """The `cost.scan_work` that a back end does in a second, roughly, and its name in a message."""
    if backend.device == "cuda":
        return _CARD_SPEED, "a GPU"
    if backend.client is not None and (cores := sum(backend.client.nthreads().values())):
        return usable_paths()[0].speed * cores, f"the {cores} thread{'s' * (cores > 1)} now in the cluster"
    cores = min(threads, thread_count(-1))
    return usable_paths()[0].speed * cores, f"{cores} core{'s' * (cores > 1)}"


def require_feasible(
    rows: int, n: int, degrees: range, *, top: int, threads: int, backend: Backend, max_hours: float
) -> None:
    terms, (speed, place) = count_terms(n, degrees), _capacity(backend, threads)
    hours = scan_work(rows, n, degrees) / speed / 3600
    if hours > max_hours:
        raise ValueError(
            f"Scanning {terms:.2g} terms ({n:,} variables to degree {degrees[-1]}, {rows:,} rows) would take "
            f"about {_duration(hours)} on {place}. Lower the degree, choose fewer "
            f"variables, or raise max_hours (now {max_hours:g}) to go ahead."
        )
    if min(top, terms) > MOST_TERMS_RETURNED:
        raise ValueError(
            f"top is {top:,}, but a scan returns at most {MOST_TERMS_RETURNED:,} terms. Lower it."
        )


def _duration(hours: float) -> str:
    for unit, length in (("years", 8766), ("days", 24), ("hours", 1), ("minutes", 1 / 60)):
        if hours >= 2 * length:
            return f"{hours / length:,.0f} {unit}" if hours < 1e6 * length else f"{hours / length:.1g} {unit}"
    return f"{hours * 3600:.2g} seconds"
