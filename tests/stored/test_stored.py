"""Files that released versions wrote still open, whole. Each numbered folder is a format version.

Never write these files again. A new version gets a folder of its own.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import walshfit as wf
from walshfit.search import backend

FIRST = Path(__file__).parent / "1"

RANDOM = np.random.RandomState(0)  # its stream is frozen, and a checkpoint holds a digest of its data
BITS, GENOTYPES = RANDOM.randint(2, size=(200, 60)), RANDOM.randint(3, size=(200, 18))
NOISE = RANDOM.randint(-999, 999, size=200) / 512
SCANS = {
    "terms": lambda **options: wf.scan(BITS, 2 * (BITS[:, 3] ^ BITS[:, 7]) + NOISE, 3, 12, **options),
    "markers": lambda **options: (
        wf.scan_markers(GENOTYPES, GENOTYPES[:, 2] * GENOTYPES[:, 9] + NOISE, top=2, **options).sets
    ),
}


@pytest.mark.parametrize("name", ["saturating", "log", "classifier"])
def test_a_model_predicts_as_it_did_and_loses_nothing(name, tmp_path):
    rows, model = pd.read_csv(FIRST / "predictions.csv"), wf.load(FIRST / f"{name}.json")
    predict = model.decision_function if name == "classifier" else model.predict
    np.testing.assert_allclose(predict(rows[model.feature_names_in_]), rows[name], rtol=1e-12)
    model.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_bytes()) == json.loads(
        (FIRST / f"{name}.json").read_bytes()
    )


def test_a_query_log_resumes_without_a_query(tmp_path):
    log = shutil.copy(FIRST / "queries.jsonl", tmp_path)
    X, y = wf.read_log(log)
    assert X.shape == (24, 6)
    assert y.tolist() == (0.1 + 2 * (X[:, 0] & X[:, 5])).tolist()
    result = wf.learn(pytest.fail, 6, budget=24, names=list("abcdeé"), log=log, problem="a and é")
    np.testing.assert_allclose(result.shapley_values(), [1, 0, 0, 0, 0, 1], atol=1e-6)


@pytest.mark.parametrize("name", SCANS)
def test_a_half_done_scan_goes_on_from_its_place(name, tmp_path, monkeypatch):
    path = Path(shutil.copy(FIRST / f"{name}.checkpoint", tmp_path))
    (stage,) = json.loads(path.read_bytes())["stages"].values()
    expected, starts, run = SCANS[name](), [], backend.Run
    monkeypatch.setattr(backend, "Run", lambda plan, at, **how: starts.append(at) or run(plan, at, **how))
    assert_frame_equal(SCANS[name](checkpoint=path), expected, check_exact=True)
    assert 0 < starts[0] == stage["position"] < stage["end"]
