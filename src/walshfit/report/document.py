"""A fitted model's findings as plain JSON values."""

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from walshfit.report.summary import Model


def fit_document(model: "Model", *, rows_left_out: int = 0) -> dict[str, Any]:
    """Everything that the summary shortens. A number that is unknown or infinite becomes None."""
    classes = getattr(model, "classes_", None)
    return json_values(
        {
            "target": model.target_name_,
            "task": "regression" if classes is None else "classification",
            "classes": None if classes is None else {"off": classes[0], "on": classes[1]},
            **asdict(model.report_),
            "rows_left_out": rows_left_out,
            "link": {**asdict(model.link_), "scale": str(model.link_)},
            "constant": model.polynomial_.terms.get((), 0.0),
            "terms": model.terms_.to_dict("records"),
            "reference_terms": model.reference_terms_.to_dict("records"),
            "not_estimable": model.not_estimable_.to_dict("records"),
            "covariates": model.covariates_.to_dict("records"),
            "variables": model.variables_.to_dict("records"),
        }
    )


def json_values(value: Any) -> Any:
    """With NumPy's numbers as Python's, and None for a number that JSON lacks."""
    if isinstance(value, dict):
        return {key: json_values(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_values(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
