"""The scikit-learn estimators."""

import copy
import os
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from walshfit.core.arguments import is_count
from walshfit.core.bits import Floats, as_outcome
from walshfit.core.polynomial import Polynomial
from walshfit.fitting.analysis import analyse
from walshfit.fitting.results import Analysis, HeldOut
from walshfit.fitting.sample import Rows
from walshfit.fitting.settings import Settings
from walshfit.fitting.space import search_degrees
from walshfit.model_file import FORMAT, VERSION, SavedModel, damaged, plain, read_model, write_model
from walshfit.search.backend import Backend
from walshfit.search.limits import speedup
from walshfit.search.progress import progress_bar
from walshfit.tables import naming
from walshfit.tables.encoding import Encoding
from walshfit.tables.roles import Columns, Reference
from walshfit.tables.rows import encode_rows

if TYPE_CHECKING:
    from distributed import Client

_LINKS = ("auto", "identity", "log", "saturating")
_METHODS = ("auto", "least_squares")
_UNSAVED = ("n_jobs", "device", "client", "progress")  # they describe a machine, and not the model


class _WalshEstimator(BaseEstimator):
    def __init__(
        self,
        degree: int | str = "auto",
        max_terms: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        *,
        covariates: Columns = None,
        reference: Reference = None,
        categorical: Columns = None,
        n_jobs: int | None = -1,
        device: str = "cpu",
        client: "Client | None" = None,
        progress: bool | None = None,
    ) -> None:
        self.degree = degree
        self.max_terms = max_terms
        self.random_state = random_state
        self.covariates = covariates
        self.reference = reference
        self.categorical = categorical
        self.n_jobs = n_jobs
        self.device = device
        self.client = client
        self.progress = progress

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model as JSON. An existing file is replaced only once the new one is whole."""
        check_is_fitted(self)
        parameters = {
            name: plain(value)
            for name, value in self.get_params().items()
            if name not in _UNSAVED and not isinstance(value, np.random.RandomState)
        }
        classes = tuple(self.classes_.tolist()) if isinstance(self, WalshClassifier) else None
        encoding = self.encoding_.to_json()
        write_model(
            path,
            SavedModel(FORMAT, VERSION, parameters, self.target_name_, classes, encoding, self._analysis),
        )

    def __getstate__(self) -> dict[str, Any]:
        """A client is a live connection, so a pickle or a copy has none."""
        return super().__getstate__() | {"client": None}

    def __sklearn_clone__(self) -> Self:
        """A clone shares the client."""
        return BaseEstimator.__sklearn_clone__(copy.copy(self)).set_params(client=self.client)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit(
        self,
        X: Any,
        y: Floats,
        name: Any,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
        **how: Any,
    ) -> Self:
        """`how` holds the settings in which the two estimators differ."""
        if self.max_terms is not None and not is_count(self.max_terms):
            raise ValueError(f"max_terms is {self.max_terms!r}. Give None or a whole number, 1 or more.")
        backend = Backend.of(self.device, self.client)
        roles = {"covariates": self.covariates, "categorical": self.categorical, "reference": self.reference}
        encoding, rows = encode_rows(X, y, sample_weight, groups, **roles)
        exhaustive, highest = self._degrees(rows, encoding, backend)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        settings = Settings(
            exhaustive, highest, self.max_terms, seed=seed, n_jobs=self.n_jobs or 1, backend=backend, **how
        )
        with progress_bar("Fitting", show=self.progress) as progress:
            analysis, held_out = analyse(rows, encoding.groups, settings, progress)
        return self._adopt(encoding, analysis, None if name is None else str(name), held_out)

    def _adopt(
        self, encoding: Encoding, analysis: Analysis, target: str | None, held_out: HeldOut | None = None
    ) -> Self:
        terms = {(): analysis.constant} | {fact.term: fact.coefficient for fact in analysis.terms}
        self.polynomial_ = Polynomial(terms, len(encoding.bits), naming.bit_names(encoding))
        self.link_ = analysis.link
        self.terms_ = naming.term_table(analysis, encoding)
        self.variables_ = naming.variable_table(analysis, encoding)
        self.covariates_ = naming.covariate_table(analysis, encoding)
        self.reference_terms_ = naming.reference_table(analysis, encoding)
        self.not_estimable_ = naming.named_terms(analysis.not_estimable, encoding).drop(columns="degree")
        self.feature_importances_ = naming.column_importances(analysis, encoding)
        self.held_out_ = (
            None
            if held_out is None
            else pd.DataFrame({"measured": held_out.measured, "predicted": held_out.predicted})
        )
        self.report_, self.encoding_, self.target_name_ = analysis.report, encoding, target
        self.n_features_in_ = len(encoding.names)
        self.__dict__.pop("feature_names_in_", None)
        if all(isinstance(name, str) for name in encoding.names):
            self.feature_names_in_ = np.array(encoding.names, dtype=object)
        self._analysis = analysis
        return self

    def _evaluate(self, X: Any) -> Floats:
        """The prediction before the link."""
        check_is_fitted(self)
        bits, covariates = self.encoding_.read(X)
        values = self.polynomial_(bits)
        return (
            values if covariates is None else values + covariates @ self.covariates_["coefficient"].to_numpy()
        )

    def _degrees(self, rows: Rows, encoding: Encoding, backend: Backend) -> tuple[int, int]:
        """The degree that is scanned in full, and the highest that a term may have."""
        distinct = int(rows.input_ids.max()) + 1
        varying = encoding.groups[rows.bits.any(axis=0) & ~rows.bits.all(axis=0)]
        most = max(1, len(np.unique(varying)))  # a term holds one bit of each variable at most
        degree = min(int(self.degree), most) if is_count(self.degree) else self.degree
        exhaustive, highest = search_degrees(degree, distinct, max(1, len(varying)), speedup(backend))
        return min(exhaustive, most), min(highest, most)


class WalshRegressor(RegressorMixin, _WalshEstimator):
    """Learn a numeric outcome of a table's columns as a Walsh polynomial. It needs no tuning.

    Parameters
    ----------
    degree : the most variables in a term, all scanned. "auto" scans as deep as a fixed amount of work
        allows, and reaches higher terms among the variables that matter.
    max_terms : keep the best model of at most this many terms, besides the constant.
    random_state : seeds the choice of held-out rows and of subsamples.
    link : "identity", "log", "saturating", or "auto" to choose among them on held-out rows.
    method : "least_squares" fits every term up to `degree`, with the usual standard errors.
    covariates : names or positions of columns that add to the outcome and never interact.
    reference : a wild-type sequence, or a mapping from column to level.
    categorical : names or positions of columns to read as categories, whatever they look like.
    n_jobs : threads; −1 for every core. The result does not depend on it, nor on the next two.
    device : "cpu", or "cuda" to run the large scans on this machine's NVIDIA GPU.
    client : a `dask.distributed.Client`, to run the large scans on its cluster. Pickles do not keep it.
    progress : whether a long fit shows a bar on stderr. By default, only if stderr is a terminal.

    Attributes
    ----------
    polynomial_ : what `predict` evaluates before `link_`, with each bit as ±1.
    terms_ : a DataFrame of its terms, with standard errors and `significant`.
    variables_ : a DataFrame of the inputs, with their importance and status.
    reference_terms_ : a DataFrame of the leading effects, relative to the reference.
    covariates_, not_estimable_, held_out_ : DataFrames of slopes, pairs never seen, and predictions.
    report_ : the held-out score, the share of each degree, and how deep the search went.

    Examples
    --------
    >>> X = np.random.default_rng(0).choice([-1, 1], size=(200, 12))
    >>> print(WalshRegressor().fit(X, 3 + 2 * X[:, 0] * X[:, 5]).polynomial_)
    3 + 2*x0*x5
    """

    def __init__(
        self,
        degree: int | str = "auto",
        max_terms: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        *,
        link: str = "auto",
        method: str = "auto",
        covariates: Columns = None,
        reference: Reference = None,
        categorical: Columns = None,
        n_jobs: int | None = -1,
        device: str = "cpu",
        client: "Client | None" = None,
        progress: bool | None = None,
    ) -> None:
        super().__init__(
            degree,
            max_terms,
            random_state,
            covariates=covariates,
            reference=reference,
            categorical=categorical,
            n_jobs=n_jobs,
            device=device,
            client=client,
            progress=progress,
        )
        self.link = link
        self.method = method

    def fit(
        self,
        X: pd.DataFrame | ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Weights are relative precisions: only their ratios matter, and 0 leaves a row out.

        Rows with one label in `groups` stay on one side of every split.
        """
        for name, value, choices in (("link", self.link, _LINKS), ("method", self.method, _METHODS)):
            if value not in choices:
                raise ValueError(f"{name} is {value!r}. Give one of {', '.join(map(repr, choices))}.")
        least_squares = self.method == "least_squares"
        if least_squares and not is_count(self.degree):
            raise ValueError(
                f"Least squares fits every term up to a degree, but degree is {self.degree!r}. "
                "Give a whole number, such as 2."
            )
        target = getattr(y, "name", None)
        return self._fit(
            X, _as_vector(y), target, sample_weight, groups, link=self.link, least_squares=least_squares
        )

    def predict(self, X: pd.DataFrame | ArrayLike) -> Floats:
        values = self._evaluate(X)
        return self.link_(values)


class WalshClassifier(ClassifierMixin, _WalshEstimator):
    """Learn an outcome of two classes. `polynomial_` is the log-odds of `classes_[1]`.

    Parameters and attributes are those of `WalshRegressor`, without `link` and `method`.
    """

    def fit(
        self,
        X: pd.DataFrame | ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Weights and groups are those of `WalshRegressor.fit`."""
        labels = _as_vector(y)
        if (missing := pd.isna(labels)).any():
            raise ValueError(f"y is missing (NaN) in row {missing.argmax()}. Drop or correct such rows.")
        if labels.dtype.kind == "f":
            as_outcome(labels, len(labels))
        check_classification_targets(labels)
        classes, which = np.unique(labels, return_inverse=True)
        if len(classes) != 2:
            raise ValueError(
                f"Only binary classification is supported, and y holds {len(classes)} "
                f"class{'es' * (len(classes) != 1)}. Give two, such as one class against the rest."
            )
        self._fit(X, which.astype(np.float64), getattr(y, "name", None), sample_weight, groups, binary=True)
        self.classes_ = classes
        return self

    def decision_function(self, X: pd.DataFrame | ArrayLike) -> Floats:
        """The log-odds of `classes_[1]`."""
        return self._evaluate(X)

    def predict_proba(self, X: pd.DataFrame | ArrayLike) -> Floats:
        """The probability of each of `classes_`, calibrated on held-out rows."""
        return expit(np.outer(self._evaluate(X), [-1, 1]))

    def predict(self, X: pd.DataFrame | ArrayLike) -> np.ndarray:
        is_second = self._evaluate(X) > 0
        return self.classes_[is_second.astype(np.intp)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def load(path: str | os.PathLike[str]) -> WalshRegressor | WalshClassifier:
    """Read a model that `save` wrote. The file is data, and nothing in it is run."""
    saved = read_model(path)
    model = WalshRegressor() if saved.classes is None else WalshClassifier()
    parameters: dict[str, Any] = dict(saved.parameters)
    try:
        if isinstance(parameters.get("reference"), list):
            parameters["reference"] = dict(parameters["reference"])
        model.set_params(**parameters)._adopt(
            Encoding.from_json(saved.encoding), saved.analysis, saved.target
        )
    except (ValueError, IndexError, TypeError) as error:
        raise damaged(path, str(error).rstrip(".")) from None
    if isinstance(model, WalshClassifier):
        model.classes_ = np.array(saved.classes)
    return model


def _as_vector(y: ArrayLike) -> np.ndarray:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    return column_or_1d(y, warn=True)
