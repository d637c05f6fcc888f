"""Random members of each family."""

import math
from typing import Any

import numpy as np

from walshfit.core.arguments import whole
from walshfit.core.bits import Term
from walshfit.core.polynomial import Polynomial
from walshfit.core.terms import refuse_too_many
from walshfit.functions.boolean import BooleanFunction
from walshfit.functions.families import decision_tree, dnf, threshold

Seed = int | np.random.Generator | None

MAX_DEPTH = 20


def random_threshold(n: int, *, random_state: Seed = 0) -> BooleanFunction:
    """A threshold function with standard normal weights and no bias."""
    return threshold(np.random.default_rng(random_state).standard_normal(whole("n", n)))


def random_dnf(n: int, terms: int, width: int, *, random_state: Seed = 0) -> BooleanFunction:
    """An OR of `terms` independent ANDs, each of `width` different variables with random signs."""
    rng, width = np.random.default_rng(random_state), whole("width", width, 1, whole("n", n))
    subsets = [_subset(rng, n, width) for _ in range(whole("terms", terms))]
    return dnf(n, [dict(zip(subset, (rng.random(width) < 0.5).tolist(), strict=True)) for subset in subsets])


def random_decision_tree(n: int, depth: int, *, random_state: Seed = 0) -> BooleanFunction:
    """A full tree that asks no variable twice on a path. Sibling leaves differ, so it is never constant."""
    rng, depth = np.random.default_rng(random_state), whole("depth", depth, 1, min(whole("n", n), MAX_DEPTH))

    def grow(path: Term) -> Any:
        while (variable := int(rng.integers(n))) in path:
            pass
        if len(path) + 1 < depth:
            return variable, grow((*path, variable)), grow((*path, variable))
        leaf = rng.random() < 0.5
        return variable, leaf, not leaf

    return decision_tree(n, grow(()))


def random_polynomial(n: int, degree: int, terms: int, *, random_state: Seed = 0) -> Polynomial:
    """A polynomial of `terms` different terms. One has `degree` variables, and each other from 1 to `degree`.

    The coefficients have random signs and sizes within a factor of two. The sizes add up to 1, so every
    value lies in [−1, 1].
    """
    rng, degree = np.random.default_rng(random_state), whole("degree", degree, 1, whole("n", n))
    refuse_too_many(whole("terms", terms))
    room = {size: math.comb(n, size) for size in range(1, degree + 1)}
    whole(f"With n={n} and degree={degree}, terms", terms, 1, sum(room.values()))
    drawn: dict[Term, None] = {}
    size = degree
    while len(drawn) < terms:
        if room[size] and (term := _subset(rng, n, size)) not in drawn:
            drawn[term] = None
            room[size] -= 1
        size = int(rng.integers(1, degree + 1))
    sizes = rng.uniform(1, 2, terms)
    # Whole multiples of 2^−52 add without rounding, so no value strays past ±1.
    sizes = np.floor(sizes / sizes.sum() * (2**52 - 2**6)) / 2**52
    return Polynomial(dict(zip(drawn, (sizes * rng.choice([-1, 1], terms)).tolist(), strict=True)), n)


def _subset(rng: np.random.Generator, n: int, size: int) -> Term:
    return tuple(sorted(rng.choice(n, size, replace=False).tolist()))
