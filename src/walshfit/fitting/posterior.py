"""The Gaussian posterior of the coefficients, solved over rows or over features, whichever are fewer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import cho_solve

from walshfit.core.bits import Floats, Term
from walshfit.fitting.design import Design
from walshfit.fitting.linear_algebra import cholesky, forward_rows, inverse_factor
from walshfit.fitting.prior import Prior, sparse_prior

MAX_DUAL_ROWS = 2500
_EXACT_LEVERAGE_WORK = 1e10


class Posterior(ABC):
    """The model y = Φᵀβ + e, with β standard normal and e of variance noise / weight.

    Φ holds the prior's features on the rows, and C = ΦᵀΦ + noise / weight is the covariance of y.
    """

    _factor: Floats

    def __init__(self, design: Design, prior: Prior, noise: float) -> None:
        self.design, self.prior, self.noise = design, prior, noise

    @property
    def is_plain(self) -> bool:
        """Whether the prior holds the base terms alone."""
        return len(self.prior.terms) == len(self.design.base)

    @abstractmethod
    def solve(self, vector: Floats) -> Floats:
        """C⁻¹·vector."""

    @abstractmethod
    def feature_means(self, y: Floats) -> Floats:
        """The posterior mean of β."""

    @abstractmethod
    def gram(self, terms: Sequence[Term]) -> Floats:
        """Ψ·C⁻¹·Ψᵀ for the columns Ψ of any terms."""

    @abstractmethod
    def variances(self, maps: Floats | None = None) -> Floats:
        """The posterior variance of each Walsh coefficient, or of their dot with each column of `maps`."""

    @abstractmethod
    def effective_size(self) -> float:
        """How many parameters the rows determine: the trace of the hat matrix."""

    @property
    @abstractmethod
    def complexity(self) -> float:
        """Half the log of det C over that of the noise alone."""

    @abstractmethod
    def left_out(self, y: Floats) -> Floats:
        """Each row's prediction from the other rows."""

    def reweighted(self, design: Design, noise: float) -> "Posterior":
        """The same prior and rows under other weights."""
        return type(self)(design, self.prior, noise)

    def coefficients(self, y: Floats) -> Floats:
        return self.prior.loading.T @ self.feature_means(y)

    def loss(self, y: Floats) -> float:
        """Minus the log evidence for y, up to a constant."""
        spread = 0.5 * float(np.log(self.noise / self.design.weights).sum())
        return 0.5 * float(y @ self.solve(y)) + self.complexity + spread

    def _divide(self, vector: Floats) -> Floats:
        return cho_solve((self._factor.T, False), vector, check_finite=False)

    @cached_property
    def _inverse_factor(self) -> Floats:
        return inverse_factor(self._factor)

    @property
    def _inverse_diagonal(self) -> Floats:
        return np.einsum("ij,ij->j", self._inverse_factor, self._inverse_factor)


class _OverRows(Posterior):
    def __init__(
        self, design: Design, prior: Prior, noise: float, shared: tuple[Floats, Floats] | None = None
    ) -> None:
        super().__init__(design, prior, noise)
        if shared is None:
            features = design.features(prior.terms, prior.loading)
            shared = features, features.T @ features
        self._features, self._kernel = shared
        self._factor = cholesky(self._kernel.copy(), noise / design.weights)

    def reweighted(self, design: Design, noise: float) -> Posterior:
        return _OverRows(design, self.prior, noise, (self._features, self._kernel))

    def solve(self, vector: Floats) -> Floats:
        return self._divide(vector)

    def feature_means(self, y: Floats) -> Floats:
        return self._features @ self.solve(y)

    def gram(self, terms: Sequence[Term]) -> Floats:
        whitened = forward_rows(self._factor, self.design.columns(terms))
        return whitened @ whitened.T

    def variances(self, maps: Floats | None = None) -> Floats:
        loading = self.prior.loading if maps is None else self.prior.loading @ maps
        seen = forward_rows(self._factor, loading.T @ self._features)
        return np.maximum((loading * loading).sum(axis=0) - np.einsum("ij,ij->i", seen, seen), 0.0)

    def left_out(self, y: Floats) -> Floats:
        return y - self.solve(y) / self._inverse_diagonal

    def effective_size(self) -> float:
        return self.design.rows - float(self._inverse_diagonal @ (self.noise / self.design.weights))

    @property
    def complexity(self) -> float:
        return float(np.log(self._factor.diagonal() * np.sqrt(self.design.weights / self.noise)).sum())


class _OverFeatures(Posterior):
    def __init__(
        self, design: Design, prior: Prior, noise: float, shared: tuple[Floats, Floats] | None = None
    ) -> None:
        """`shared` is a Gram matrix of the features, and the factors by which they have grown since."""
        super().__init__(design, prior, noise)
        if shared is None:
            gram = prior.loading @ (prior.loading @ design.gram(prior.terms)).T
            shared = gram, np.ones(len(gram))
        self._gram, self._growth = shared
        precision = self._gram * (self._growth / noise)
        precision *= self._growth[:, None]
        self._factor = cholesky(precision, 1.0)

    def rescaled(self, factors: Floats, noise: float) -> "_OverFeatures":
        """The same rows, with each feature's standard deviation multiplied by its factor."""
        prior = replace(self.prior, loading=(sparse.diags_array(factors) @ self.prior.loading).tocsr())
        return _OverFeatures(self.design, prior, noise, (self._gram, self._growth * factors))

    def solve(self, vector: Floats) -> Floats:
        fitted = self.design.values(self.prior.terms, self.coefficients(vector))
        return (vector - fitted) * self.design.weights / self.noise

    def feature_means(self, y: Floats) -> Floats:
        moments = self.prior.loading @ self.design.dot(self.prior.terms, y * self.design.weights)
        return self._divide(moments / self.noise)

    def gram(self, terms: Sequence[Term]) -> Floats:
        cross = self.prior.loading @ self.design.gram(self.prior.terms, terms)
        shared = forward_rows(self._factor, cross.T / self.noise)
        return self.design.gram(terms) / self.noise - shared @ shared.T

    def variances(self, maps: Floats | None = None) -> Floats:
        loading = self.prior.loading if maps is None else self.prior.loading @ maps
        return ((loading.T @ self._inverse_factor.T) ** 2).sum(axis=1)

    def left_out(self, y: Floats) -> Floats:
        design, prior = self.design, self.prior
        if (
            len(self._factor) ** 2 * design.rows <= _EXACT_LEVERAGE_WORK
            and len(self._factor) * design.rows <= 1 << 24
        ):
            whitened = self._inverse_factor @ design.features(prior.terms, prior.loading)
            leverage = np.einsum("ij,ij->j", whitened, whitened) * design.weights / self.noise
        else:  # with so many rows, each has little
            leverage = np.minimum(self.effective_size() * design.weights / design.weights.sum(), 0.9)
        return y - (y - design.values(prior.terms, self.coefficients(y))) / np.maximum(1 - leverage, 1e-6)

    def determined(self) -> Floats:
        """For each feature, the share of its prior variance that the rows remove."""
        return 1 - self._inverse_diagonal

    def effective_size(self) -> float:
        return float(self.determined().sum())

    @property
    def complexity(self) -> float:
        return float(np.log(self._factor.diagonal()).sum())


def condition(design: Design, prior: Prior, noise: float) -> Posterior:
    over_rows = design.rows <= min(MAX_DUAL_ROWS, prior.loading.shape[0])
    return (_OverRows if over_rows else _OverFeatures)(design, prior, noise)


def least_squares(design: Design, terms: Sequence[Term], noise: float = 1.0) -> Posterior:
    """A flat prior on the base terms and on `terms`, which must be linearly independent."""
    flat = 1e16 * noise / design.weights.sum()
    return _OverFeatures(design, sparse_prior(design, terms, flat, constant=flat), noise)


def retuned(posterior: Posterior, y: Floats, *, known_noise: bool) -> Posterior:
    """Refit the noise and each degree's variance to all rows, by MacKay's fixed-point updates.

    The heredity prior is fitted on a few thousand rows, to which fine structure looks like noise.
    """
    design, degrees = posterior.design, posterior.prior.degrees
    for _ in range(3):
        if not isinstance(posterior, _OverFeatures):
            break
        means, determined = posterior.feature_means(y), posterior.determined()
        residual = y - design.values(posterior.prior.terms, posterior.prior.loading.T @ means)
        noise = float(design.weights @ residual**2) / max(design.rows - determined.sum(), 1.0)
        ratio = (np.bincount(degrees, means**2) + 1e-3) / (np.bincount(degrees, determined) + 1e-3)
        factors = np.where(degrees > 0, np.sqrt(np.clip(ratio, 1e-2, 1e2))[degrees], 1.0)
        posterior = posterior.rescaled(factors, posterior.noise if known_noise else max(noise, 1e-8))
    return posterior
