"""The settings at which a polynomial is largest.

Variables that share no term are solved apart. A small group is read off its truth table. A large one gets a
tabu search, and then an integer program that tries to prove the answer or better it.
"""

import time
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet
from scipy.optimize import Bounds, LinearConstraint, milp

from walshfit.core import transform
from walshfit.core.bits import Bits, Floats, Term
from walshfit.core.terms import Terms

_MOST_TABULATED = 24
_MOST_PRODUCTS = 20_000
"""A larger integer program proves nothing in minutes, and overruns its time limit while it is set up."""
_TABU_WORK = 3e8


@dataclass(frozen=True, eq=False)
class Optimum:
    settings: Bits
    """One bool a variable. A free variable that is in no term is off."""
    on: tuple[Hashable, ...]
    """The names, or else the indices, of the variables that are on."""
    value: float
    proven: bool
    """Whether no settings are better. If not, these are the best that were found in the time."""

    def __repr__(self) -> str:
        status = "proven optimal" if self.proven else "the best found, not proven optimal"
        return f"Optimum(value={self.value:.6g}, on={self.on}, {status})"


def highest(terms: Terms, n: int, time_limit: float) -> tuple[Bits, bool]:
    """The best settings found, and whether they are proven. The integer programs share `time_limit`."""
    if not (isinstance(time_limit, Real) and float(time_limit) >= 0):
        raise ValueError(f"time_limit is {time_limit!r}. Give a number of seconds, 0 or more.")
    deadline = time.monotonic() + time_limit
    settings, proven = np.zeros(n, np.bool_), True
    for variables, part in _components(terms):
        coefficients = np.array(list(part.values()))
        coefficients /= np.abs(coefficients).max()
        if len(variables) <= _MOST_TABULATED:
            settings[variables] = _by_table(list(part), coefficients, len(variables))
        else:
            settings[variables], solved = _by_search(list(part), coefficients, len(variables), deadline)
            proven &= solved
    return settings, proven


def _components(terms: Terms) -> Iterator[tuple[list[int], dict[Term, float]]]:
    """Each connected group of variables, smallest first, with its terms renumbered from 0."""
    groups = DisjointSet(i for term in terms for i in term)
    for term in terms:
        for i in term[1:]:
            groups.merge(term[0], i)
    held = defaultdict(list)
    for term in filter(None, terms):
        held[groups[term[0]]].append(term)
    for root in sorted(held, key=groups.subset_size):
        place = {variable: i for i, variable in enumerate(sorted(groups.subset(root)))}
        yield list(place), {tuple(place[i] for i in term): terms[term] for term in held[root]}


def _by_table(terms: list[Term], coefficients: Floats, n: int) -> Bits:
    spectrum = np.zeros(1 << n)
    spectrum[transform.term_masks(terms)] = coefficients
    return (transform.truth_table(spectrum).argmax() >> np.arange(n) & 1).astype(np.bool_)


def _by_search(terms: list[Term], coefficients: Floats, n: int, deadline: float) -> tuple[Bits, bool]:
    degrees = np.array([len(term) for term in terms])
    starts, members = np.append(0, degrees.cumsum()), np.concatenate(terms)
    by_term = sparse.csr_array((np.ones(len(members)), members, starts), (len(terms), n))
    by_variable = by_term.tocsc()

    def value(settings: Bits) -> float:
        return float(coefficients @ (1 - 2 * (by_term @ ~settings % 2)))

    steps = max(2 * n, min(2000 * n, int(_TABU_WORK / (n + degrees @ degrees / n))))
    holder_starts, holders = by_variable.indptr.astype(np.int64), by_variable.indices.astype(np.int64)
    best = _tabu(coefficients, starts, members, holder_starts, holders, steps, np.random.default_rng(0))
    if np.isclose(value(best), np.abs(coefficients).sum(), rtol=1e-12, atol=0):  # every term is at its top
        return best, True
    if deadline <= time.monotonic() or len(members) - len(terms) > _MOST_PRODUCTS:
        return best, False
    found, proven = _by_integer_program(terms, coefficients, n, deadline)
    return (best if found is None else max(best, found, key=value)), proven


@njit(cache=True)
def _tabu(
    coefficients: Floats,
    starts: NDArray[np.int64],
    members: NDArray[np.int64],
    holder_starts: NDArray[np.int64],
    holders: NDArray[np.int64],
    steps: int,
    rng: np.random.Generator,
) -> Bits:
    """From all on, keep making the best flip that undoes no recent one, with bursts of random flips."""
    n = len(holder_starts) - 1
    values, gains = coefficients.copy(), np.zeros(n)
    for i in range(n):
        gains[i] = -2 * values[holders[holder_starts[i] : holder_starts[i + 1]]].sum()
    settings, free_at = np.ones(n, np.bool_), np.zeros(n, np.int64)
    best, behind = settings.copy(), 0.0
    for step in range(steps):
        flip, gain = int(rng.integers(0, n)), -np.inf
        if step % (20 * n) < 20 * n - n // 2:
            for i in range(n):
                if gains[i] > gain and (free_at[i] <= step or gains[i] > behind + 1e-12):
                    flip, gain = i, gains[i]
        behind -= gains[flip]
        settings[flip] = not settings[flip]
        free_at[flip] = step + 2 + n // 50 + rng.integers(0, 10)
        for term in holders[holder_starts[flip] : holder_starts[flip + 1]]:
            values[term] = -values[term]
            for k in range(starts[term], starts[term + 1]):
                gains[members[k]] -= 4 * values[term]
        if behind < 0:
            best[:], behind = settings, 0.0
    return best


def _by_integer_program(
    terms: list[Term], coefficients: Floats, n: int, deadline: float
) -> tuple[Bits | None, bool]:
    """Give each prefix of a term a variable z in [−1, 1], tied to be the product x·y of two earlier ones.

    The four faces of the hull of z = x·y say so, which avoids the 2^d monomials of a term of degree d.
    """
    column: dict[Term, int] = {(i,): i for i in range(n)}
    triples = []
    for term in terms:
        for length in range(2, len(term) + 1):
            if (prefix := term[:length]) not in column:
                column[prefix] = len(column)
                triples.append((column[prefix[:-1]], prefix[-1], column[prefix]))
    faces = np.array([[-1, -1, -1], [-1, 1, 1], [1, -1, 1], [1, 1, -1]])
    rows = 4 * len(triples)
    entries = np.tile(faces.ravel(), len(triples)), np.repeat(triples, 4, axis=0).ravel()
    matrix = sparse.csr_array((*entries, 3 * np.arange(rows + 1)), (rows, len(column)))
    costs = np.zeros(len(column))
    # The solver's gap of 1e-6 is absolute, so larger costs make the proof finer.
    costs[[column[term] for term in terms]] = -1e3 * coefficients
    result = milp(  # in b = (x + 1)/2, where faces·x ≤ 1 becomes:
        costs,
        constraints=LinearConstraint(matrix, ub=np.tile((1 + faces.sum(axis=1)) / 2, len(triples))),
        integrality=np.arange(len(column)) < n,
        bounds=Bounds(0, 1),
        options={"time_limit": max(0.0, deadline - time.monotonic()), "mip_rel_gap": 0},
    )
    return (None if result.x is None else result.x[:n] > 0.5), result.status == 0
