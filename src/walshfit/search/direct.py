"""The route for many variables: pack the columns, and run the plan's tiles on a back end."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from walshfit.core.bits import Bits
from walshfit.search.backend import Backend, run_job
from walshfit.search.job import Job, Scanner
from walshfit.search.kernel import Packed, Workspace, tile_scanner
from walshfit.search.packing import PADDING, Indices, Words, pack_columns
from walshfit.search.progress import Report
from walshfit.search.ranking import DEGREE, SCORE, VARIABLES, Integers
from walshfit.search.simd import Path
from walshfit.search.tiles import Plan
from walshfit.search.weights import Weights, coarse_weights


def direct_entries(
    bits: Bits,
    outcome: Integers,
    *,
    degrees: Sequence[int],
    top: int,
    groups: Indices,
    threads: int,
    path: Path,
    backend: Backend,
    progress: Report | None,
) -> Integers:
    """Entries among which are those of the best `top` terms, in no order."""
    layout = coarse_weights(outcome)
    placed = outcome[layout.rows] * (layout.rows != PADDING)
    # Make every column +1 in one row, so that twins of either sign become equal words.
    first_is_on = bits[np.abs(outcome).argmax()]
    columns = pack_columns(bits, rows=layout.rows, base=first_is_on, threads=threads)
    kept = _without_spare_twins(columns, groups, top + max(degrees))
    if len(kept) < len(columns):
        columns, groups = columns[kept], groups[kept]

    scanner = partial(_scanner, columns, placed, layout, groups, top, max(degrees))
    job = Job(scanner, Plan(len(placed), len(columns), degrees), top)
    entries = run_job(job, backend, threads=threads, path=path, progress=progress)

    variables = entries[:, VARIABLES:SCORE]
    variables[:] = kept[variables]
    negated = ~first_is_on[variables] & (np.arange(max(degrees)) < entries[:, [DEGREE]])
    entries[:, SCORE] *= 1 - 2 * (negated.sum(axis=1) & 1)
    return entries


def _scanner(
    columns: Words, placed: Integers, layout: Weights, groups: Indices, top: int, degree: int, path: Path
) -> Scanner:
    packed = Packed.of(columns, placed, layout, groups=groups, lanes=path.lanes)
    return Scanner(tile_scanner(path), packed, partial(Workspace.empty, packed, top=top, degree=degree))


def _without_spare_twins(columns: Words, groups: Indices, enough: int) -> Indices:
    """The columns worth scanning: all but those with equal ones before them in `enough` other groups.

    Swapping such a column for an earlier twin gives more terms than are wanted, all tied and all earlier.
    """
    kept = np.ones(len(columns), bool)
    heads = np.sort(columns[:, 0])
    if len(common := heads[enough:][heads[enough:] == heads[:-enough]]):
        twins: dict[bytes, set[int]] = {}
        for j in np.flatnonzero(np.isin(columns[:, 0], common)).tolist():
            seen = twins.setdefault(columns[j].tobytes(), set())
            seen.add(groups[j])
            kept[j] = len(seen) <= enough
    return np.flatnonzero(kept)
