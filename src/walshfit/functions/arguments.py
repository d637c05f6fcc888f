"""The check on the list of variables that defines a function."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from walshfit.core.arguments import whole

Indices = NDArray[np.intp]


def chosen(n: int, variables: Iterable[int] | None, count: int | None = None) -> Indices:
    """The listed variables, or else the first ones. `count` is how many the function needs."""
    n = whole("n", n)
    if count is not None and count > n:
        raise ValueError(f"This function reads {count:,} variables, but n is {n:,}. Raise n.")
    if variables is None:
        return np.arange(n if count is None else count)
    listed = [whole("A variable's index", index, 0, n - 1) for index in variables]
    if len(set(listed)) < len(listed):
        raise ValueError("variables repeats an index. List each variable once.")
    if count is not None and len(listed) != count:
        raise ValueError(f"This function reads {count:,} variables, but {len(listed):,} are listed.")
    return np.array(listed, dtype=np.intp)
