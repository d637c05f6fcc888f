"""`scan`: the exact largest Walsh coefficients of a sample."""

import os
import warnings
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from walshfit.core.arguments import is_integer
from walshfit.core.bits import as_bits, as_outcome
from walshfit.search.backend import Backend
from walshfit.search.engine import thread_count, top_terms
from walshfit.search.limits import require_count, require_feasible, require_options
from walshfit.search.progress import progress_bar
from walshfit.tables.encoding import Encoding
from walshfit.tables.naming import named_terms

if TYPE_CHECKING:
    from distributed import Client


def scan(
    X: pd.DataFrame | ArrayLike,
    y: ArrayLike,
    degree: int = 2,
    top: int = 100,
    *,
    variables: Iterable[Hashable] | None = None,
    n_jobs: int | None = -1,
    device: str = "cpu",
    client: "Client | None" = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
    max_hours: float = 24.0,
) -> pd.DataFrame:
    """Score every term of 1 to `degree` variables, and return the `top` with the largest coefficients.

    Parameters
    ----------
    X : (rows, n) array of bool, 0/1 or ±1, or a DataFrame, whose columns become bits as in a fit.
    y : one finite number a row. It is not centred.
    variables : the columns to search, by name or 0-based position. All of them by default.
    n_jobs : threads; −1 for every core. The result does not depend on it, nor on the next three.
    device : "cpu", or "cuda" to scan on this machine's NVIDIA GPU.
    client : a `dask.distributed.Client`, to scan on its cluster.
    checkpoint : a file in which to save progress. The same call resumes from it, on any back end.
    progress : whether a long scan shows a bar on stderr. By default, only if stderr is a terminal.
    max_hours : a scan expected to take longer is refused before it starts.

    Returns
    -------
    A DataFrame, largest |coefficient| first. `term` is a sorted tuple of positions in X, and `coefficient`
    is mean(y * product of the term's ±1 columns). If X is a DataFrame, `variables` holds the names. Of tied
    terms, the one of lower degree comes first, then the lexicographically smaller. If a column has
    several levels or sites, a term holds one bit of each variable at most: `levels` and `label` say which.

    Examples
    --------
    >>> X = np.array([[i & 1, i >> 1 & 1, i >> 2] for i in range(8)])
    >>> majority = np.where(X.sum(axis=1) >= 2, 1, -1)
    >>> scan(X, majority, degree=3, top=4)
            term  coefficient
    0       (0,)          0.5
    1       (1,)          0.5
    2       (2,)          0.5
    3  (0, 1, 2)         -0.5
    """
    require_count("degree", degree)
    require_options(top, n_jobs, max_hours)
    backend = Backend.of(device, client)

    # Columns left out of a table's search are never read, so they may hold anything.
    source = X if isinstance(X, pd.DataFrame) else as_bits(X)
    rows, width = source.shape
    if rows == 0 or width == 0:
        raise ValueError(f"X has {rows} rows and {width} columns. Give at least one of each.")
    outcome = as_outcome(y, rows)
    names = source.columns.tolist() if isinstance(source, pd.DataFrame) else None
    chosen = range(width) if variables is None else _positions(variables, names, width)
    if len(chosen) < width:
        source = source.take(chosen, axis=1)
    encoding = Encoding.fit(source) if isinstance(source, pd.DataFrame) else None
    groups = np.arange(len(chosen)) if encoding is None else encoding.groups
    degrees = range(1, min(degree, int(groups[-1]) + 1) + 1)
    threads = thread_count(n_jobs)
    require_feasible(
        rows, len(groups), degrees, top=top, threads=threads, backend=backend, max_hours=max_hours
    )

    bits = np.asarray(source) if encoding is None else encoding.transform(source)
    if checkpoint is not None:
        data = np.packbits(bits, axis=1), outcome, groups
        backend = backend.saving_to(checkpoint, *data, scan="terms", degree=degrees[-1], top=int(top))
    with progress_bar("Scanning", show=progress) as report:
        found, means = top_terms(
            bits,
            outcome,
            degrees=degrees,
            top=top,
            n_jobs=threads,
            groups=groups,
            backend=backend,
            progress=report,
        )

    columns = chosen if encoding is None else [chosen[variable.column] for variable, _ in encoding.bits]
    terms = found if columns == range(width) else [tuple(columns[i] for i in term) for term in found]
    result = pd.DataFrame({"term": terms, "coefficient": means})
    if encoding is None or names is None:
        return result
    _report_changes(encoding)
    if encoding.is_plain:
        return result.assign(variables=[tuple(names[i] for i in term) for term in terms])
    return result.join(named_terms(found, encoding).drop(columns="degree"))


def _report_changes(encoding: Encoding) -> None:
    """A scan's table has no place for what a fit lists in `variables_`."""
    notes = []
    if missing := sum(variable.missing for variable in encoding.inputs):
        notes.append(f"Missing cells ({missing:,}) took their column's commonest level or median.")
    if unused := [repr(variable.name) for variable in encoding.variables if not variable.is_input]:
        more = f" and {len(unused) - 5:,} more" if len(unused) > 5 else ""
        notes.append(f"Left out as identifiers or repeats of other columns: {', '.join(unused[:5])}{more}.")
    if notes:
        warnings.warn(" ".join(notes), stacklevel=3)


def _positions(variables: Iterable[Any], names: list[Hashable] | None, width: int) -> list[int]:
    """Sorted positions. An integer that is a column's name means that column, as it does in pandas."""
    if isinstance(variables, str) or not isinstance(variables, Iterable):
        variables = [variables]
    named = {name: position for position, name in enumerate(names or [])}
    positions = set()
    for variable in variables:
        variable = variable.item() if isinstance(variable, np.generic) else variable
        if isinstance(variable, bool):
            raise ValueError("variables holds True or False. For a mask, pass np.flatnonzero(mask).")
        if isinstance(variable, Hashable) and variable in named:
            positions.add(named[variable])
        elif is_integer(variable) and 0 <= variable < width:
            positions.add(variable)
        else:
            by_name = " or a column's name" if names else ""
            raise ValueError(f"X has no column {variable!r}. Give a position from 0 to {width - 1}{by_name}.")
    if not positions:
        raise ValueError("variables is empty. Name at least one column, or leave it out to scan them all.")
    return sorted(positions)
