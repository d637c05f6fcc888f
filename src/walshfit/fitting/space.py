"""The terms that a fit may use: how many there are, how deep to scan, and what choosing one costs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from walshfit.core.arguments import is_count
from walshfit.core.bits import Floats, Term
from walshfit.fitting.design import Design
from walshfit.search.backend import LOCAL, Backend
from walshfit.search.cost import count_terms, scan_work
from walshfit.search.engine import top_terms

WORK_ALLOWED = {1: math.inf, 2: 4e12, 3: 1e11}
WORK_ALLOWED_DEEPER = 2e9
"""With degree="auto", a degree is scanned if one scan up to it takes no more terms × rows than this."""

MAX_DEGREE = 24
MAX_SCAN_WORK = 1e16
"""Terms × rows in one scan. A fit makes several, so this is most of a day on two cores."""

_QUICK_WORK = 3e11
_POOL = 150


def search_degrees(degree: int | str, rows: int, n: int, speedup: float = 1.0) -> tuple[int, int]:
    """For a user's `degree`, the one that is scanned in full and the highest that a term may have.

    A back end's `speedup` lifts the limit on a given degree. "auto" ignores it, so as to fit the same model.
    """
    highest = min(n, MAX_DEGREE)
    if degree == "auto":
        return affordable_degree(rows, n, highest), highest
    if not is_count(degree):
        raise ValueError(f"degree is {degree!r}. Give 'auto' or a whole number, 1 or more.")
    highest = min(int(degree), highest)
    if (work := scan_work(rows, n, range(1, highest + 1))) > (most := MAX_SCAN_WORK * speedup):
        raise ValueError(
            f"degree={degree} on {n:,} variables takes {work:.1g} terms × rows a scan, so the fit would run "
            f"for about {work / most:.2g} days. Use degree='auto', which reaches high degrees among "
            "the important variables, or run one `scan`."
        )
    return highest, highest


def affordable_degree(rows: int, n: int, highest: int, allowed: dict[int, float] = WORK_ALLOWED) -> int:
    """How deep a scan of `n` variables can go, up to `highest`."""
    degree = 0
    while degree < highest:
        if scan_work(rows, n, range(1, degree + 2)) > allowed.get(degree + 1, WORK_ALLOWED_DEEPER):
            break
        degree += 1
    return degree


@dataclass(frozen=True, eq=False)
class TermSpace:
    """All terms of up to `highest` variables, of which those up to `exhaustive` are scanned in full."""

    design: Design
    exhaustive: int
    highest: int
    n_jobs: int = 1
    tick: Callable[[], None] = lambda: None
    """Called between steps of a fit. It raises to cancel."""
    backend: Backend = LOCAL

    def costs(self, terms: Sequence[Term]) -> Floats:
        """Minus the log of each term's share of the search.

        Degree d gets 1/(d(d+1)), divided evenly among its terms. The shares of all terms sum to at most 1,
        so they serve both as a prior and as Bonferroni weights, however the terms were found.
        """
        return self._cost_by_degree[np.fromiter(map(len, terms), np.intp)]

    def description_length(self, terms: Sequence[Term]) -> float:
        """Minus the log prior of this set of terms: their costs, less what their order would have cost."""
        counts = np.bincount(np.fromiter(map(len, terms), np.intp))
        return float(self.costs(terms).sum()) - sum(math.lgamma(count + 1) for count in counts)

    @property
    def size(self) -> int:
        """About how many terms one scan covers."""
        return count_terms(self.design.n, range(1, self.exhaustive + 1))

    @cached_property
    def scan_work(self) -> float:
        return scan_work(self.design.rows, self.design.n, range(1, self.exhaustive + 1))

    def quick(self) -> "TermSpace":
        """The same terms, scanned only as deep as takes a fraction of a second, and at least to pairs."""
        allowed = dict.fromkeys(range(MAX_DEGREE + 1), _QUICK_WORK) | {1: math.inf, 2: math.inf}
        return replace(
            self, exhaustive=affordable_degree(self.design.rows, self.design.n, self.exhaustive, allowed)
        )

    def candidates(self, residual: Floats, chosen: Sequence[Term]) -> list[Term]:
        """Terms that correlate with `residual`.

        They come from the exhaustive scan, from a deeper one among the variables of `chosen` (most
        important first), and from the terms one variable longer than one of `chosen`.
        """
        # Scanned together, the many high terms would crowd the few low ones out of the pool.
        bands = [range(1, 2), range(2, 3), range(3, 4), range(4, self.exhaustive + 1)]
        found = []
        for band in bands:
            if band and band[-1] <= self.exhaustive:
                found += self.scan(residual, degrees=band)
        if self.exhaustive < self.highest and chosen:
            inner = np.sort(list(dict.fromkeys(i for term in chosen for i in term))[:64])
            top = min(self.highest, len(np.unique(self.design.groups[inner])))
            depth = affordable_degree(self.design.rows, len(inner), top, allowed={})
            if depth > self.exhaustive:
                found += self.scan(residual, degrees=range(self.exhaustive + 1, depth + 1), among=inner)
            found += self._extensions(residual, chosen)
        return found

    def scan(
        self,
        residual: Floats,
        *,
        degrees: range | None = None,
        among: np.ndarray | None = None,
        top: int = _POOL,
    ) -> list[Term]:
        """The terms that correlate most with `residual`. By default, of all degrees searched in full."""
        chosen = slice(None) if among is None else among
        terms, _ = top_terms(
            self.design.bits[:, chosen],
            residual,
            degrees=degrees or range(1, self.exhaustive + 1),
            top=top,
            n_jobs=self.n_jobs,
            groups=self.design.groups[chosen],
            backend=self.backend,
            progress=lambda done, total: self.tick(),
        )
        return terms if among is None else [tuple(among[list(term)].tolist()) for term in terms]

    def _extensions(self, residual: Floats, chosen: Sequence[Term]) -> list[Term]:
        groups = self.design.groups
        singles = [(i,) for i in range(self.design.n)]
        found = []
        for term in [term for term in chosen if self.exhaustive <= len(term) < self.highest][:16]:
            scores = np.abs(self.design.dot(singles, residual * self.design.columns([term])[0]))
            free = np.flatnonzero(~np.isin(groups, groups[list(term)]))
            found += [tuple(sorted((*term, int(i)))) for i in free[np.argsort(-scores[free])[:3]]]
        return found

    @cached_property
    def _cost_by_degree(self) -> Floats:
        top = min(self.highest, 64)
        log_counts = np.full(top + 1, -np.inf)
        log_counts[0] = 0.0
        for size in np.bincount(self.design.groups):  # the coefficients of ∏(1 + size·t)
            log_counts[1:] = np.logaddexp(log_counts[1:], log_counts[:-1] + math.log(size))
        degrees = np.arange(top + 1)
        return log_counts + np.log(np.maximum(degrees * (degrees + 1), 1))
