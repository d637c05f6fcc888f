"""The classic Boolean functions. `variables` places one on chosen inputs; the rest have no effect."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from walshfit.core.arguments import whole
from walshfit.core.bits import Bits
from walshfit.functions.arguments import chosen
from walshfit.functions.boolean import BooleanFunction

Variables = Iterable[int] | None


def majority(n: int, *, variables: Variables = None) -> BooleanFunction:
    """True when at least half of the variables are on.

    >>> print(majority(1000, variables=[3, 5, 999]).polynomial())
    0.5*x3 + 0.5*x5 + 0.5*x999 - 0.5*x3*x5*x999
    """
    return BooleanFunction(
        "majority", n, chosen(n, variables), lambda bits: 2 * bits.sum(axis=1) >= bits.shape[1]
    )


def parity(n: int, *, variables: Variables = None) -> BooleanFunction:
    """The product of the ±1 variables: true when an even number of them are off."""
    return BooleanFunction(
        "parity", n, chosen(n, variables), lambda bits: ~np.logical_xor.reduce(~bits, axis=1)
    )


def and_(n: int, *, variables: Variables = None) -> BooleanFunction:
    """True when every variable is on."""
    return BooleanFunction("AND", n, chosen(n, variables), lambda bits: np.all(bits, axis=1))


def or_(n: int, *, variables: Variables = None) -> BooleanFunction:
    """True when some variable is on."""
    return BooleanFunction("OR", n, chosen(n, variables), lambda bits: np.any(bits, axis=1))


def tribes(n: int, width: int, *, variables: Variables = None) -> BooleanFunction:
    """True when some run of `width` variables is all on. Runs are disjoint; a short last one is unused."""
    read = chosen(n, variables)
    width = whole("width", width, 1, len(read))
    count = len(read) // width

    def rule(bits: Bits) -> Bits:
        return np.any(np.all(bits.reshape(len(bits), count, width), axis=2), axis=1)

    return BooleanFunction("tribes", n, read[: count * width], rule)


def address(n: int, degree: int, *, variables: Variables = None) -> BooleanFunction:
    """The first `degree` − 1 variables, lowest bit first, say which of the next 2^(degree − 1) is the result.

    >>> print(address(3, 2).polynomial())
    0.5*x1 + 0.5*x2 - 0.5*x0*x1 + 0.5*x0*x2
    """
    selectors = whole("degree", degree, 1, 62) - 1

    def rule(bits: Bits) -> Bits:
        return bits[np.arange(len(bits)), selectors + bits[:, :selectors] @ (1 << np.arange(selectors))]

    return BooleanFunction("address", n, chosen(n, variables, selectors + 2**selectors), rule)


def threshold(weights: ArrayLike, *, bias: float = 0.0) -> BooleanFunction:
    """The sign of bias + Σ weights[i]·x_i over ±1 variables. Zero counts as true."""
    slopes = np.array(weights, dtype=np.float64)
    if slopes.ndim != 1 or not slopes.size or not np.isfinite([*slopes, bias]).all():
        raise ValueError("weights must be a list of finite numbers, one a variable, and bias must be finite.")
    n, read = len(slopes), np.flatnonzero(slopes)
    slopes = slopes[read]
    # Without this margin, rounding would decide a tie such as 0.1 + 0.2 − 0.3, and differently in each batch.
    margin = 4 * np.finfo(np.float64).eps * np.sqrt(len(slopes)) * (np.abs(slopes).sum() + abs(bias))
    cut = (slopes.sum() - bias - margin) / 2
    return BooleanFunction("threshold", n, read, lambda bits: np.einsum("ij,j->i", bits, slopes) >= cut)


def dnf(n: int, terms: Iterable[Mapping[int, bool]]) -> BooleanFunction:
    """An OR of ANDs. Each term maps its variables to the values that it requires.

    >>> dnf(3, [{0: True, 1: True}, {2: False}])([[1, 1, 1], [1, 0, 1]]).tolist()
    [1.0, -1.0]
    """
    terms = list(terms)
    if not all(isinstance(term, Mapping) for term in terms):
        raise ValueError("Each term must map variables to values, such as {0: True, 3: False}.")
    read = np.sort(chosen(n, {index for term in terms for index in term}))
    tests = [(np.searchsorted(read, list(term)), [_truth(on) for on in term.values()]) for term in terms]

    def rule(bits: Bits) -> Bits:
        truth = np.zeros(len(bits), dtype=np.bool_)
        for columns, required in tests:
            truth |= np.all(bits[:, columns] == required, axis=1)
        return truth

    return BooleanFunction("DNF", n, read, rule)


def decision_tree(n: int, tree: Any) -> BooleanFunction:
    """A tree is a leaf, True or False, or a node (variable, tree if it is off, tree if it is on).

    >>> print(decision_tree(2, (0, False, (1, False, True))).polynomial())
    -0.5 + 0.5*x0 + 0.5*x1 + 0.5*x0*x1
    """
    n = whole("n", n)
    nodes, rows = [tree], []
    for node in nodes:  # grows as it is read, so that a deep tree needs no recursion
        if not isinstance(node, tuple | list):
            rows.append((-1, int(_truth(node))))
        elif len(node) == 3:
            rows.append((whole("A node's variable", node[0], 0, n - 1), len(nodes)))
            nodes += node[1:]
        else:
            raise ValueError(f"A node must be (variable, if off, if on), but one has {len(node)} parts.")
    asked, target = np.array(rows, dtype=np.intp).T  # target: a leaf's value, or a node's first child
    read = np.unique(asked[asked >= 0])
    column = np.searchsorted(read, asked)

    def rule(bits: Bits) -> Bits:
        at, walking = np.zeros(len(bits), dtype=np.intp), np.arange(len(bits))
        while len(walking := walking[asked[at[walking]] >= 0]):
            here = at[walking]
            at[walking] = target[here] + bits[walking, column[here]]
        return target[at] == 1

    return BooleanFunction("decision tree", n, read, rule)


def _truth(value: Any) -> bool:
    if value not in (1, 0, -1):
        raise ValueError(f"{value!r} is not a truth value. Give a bool, 0/1 or ±1.")
    return bool(value == 1)
