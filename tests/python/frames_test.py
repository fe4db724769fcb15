"""Data frames with text, ids and gaps; and the examples of the manual."""

import os
import re
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from tap import fails

import toise

FOLDER = Path(tempfile.gettempdir())


def customers(count=200):
    """Customers on the plan "pro" leave if they are young; the others, if they are old."""
    random = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "customer_id": random.permutation(count) + 5000,
            "joined": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(count), "D"),
            "plan": random.choice(["basic", "pro", "NA"], count),
            "age": random.uniform(20, 60, count),
            "visits": pd.array(random.integers(0, 9, count), dtype="Int64"),
            "region": pd.Categorical(random.choice([10, 20, 30], count)),
        }
    )
    leaves = np.where((frame.plan == "pro") == (frame.age < 40), "yes", "no")
    frame.loc[::17, "visits"] = pd.NA
    frame.loc[5, "plan"] = None
    return frame, leaves


def test_a_table_with_an_id_a_date_text_and_gaps_is_learned():
    frame, leaves = customers()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = toise.AutoClassifier().fit(frame[:150], leaves[:150])
    assert any("['customer_id', 'joined']" in str(warning.message) for warning in caught)
    assert model.score(frame[150:], leaves[150:]) > 0.85
    shares = dict(zip(model.feature_names_in_, model.feature_importances_, strict=True))
    assert shares["customer_id"] == 0 and shares["plan"] + shares["age"] > 0.8
    assert model.kneighbors(frame[:3], 1, return_distance=False).ravel().tolist() == [0, 1, 2]
    strange = frame[:2].assign(plan="gold", age=np.nan)
    assert model.predict_proba(strange).shape == (2, 2)


def test_every_estimator_fills_a_frames_gaps():
    frame, leaves = customers()
    z = toise.RGML().set_output(transform="pandas").fit_transform(frame, leaves)
    assert z.columns[0] == "rgml0" and z.notna().all().all() and len(z) == len(frame)


def test_other_columns_than_those_of_the_fit_are_refused():
    frame, leaves = customers()
    for table in frame, frame[["age"]]:
        model = toise.KNNClassifier().fit(table, leaves)
        with fails(ValueError, "unseen at fit time", "years"):
            model.predict(table.rename(columns={"age": "years"}))
        with fails(ValueError, "infinity"):
            model.predict(table.assign(age=np.inf))


def test_a_frame_and_its_file_give_the_same_answers_in_both_directions():
    frame, leaves = customers()
    frame = frame.drop(columns="region")
    frame.assign(leaves=leaves).to_csv(FOLDER / "customers.csv", index=False)
    model = toise.Learner("pipeline{ scale, knn }").fit(frame, leaves)
    model.save(FOLDER / "python.npz")
    run = ["toise", "predict", "python.npz", "customers.csv"]
    printed = subprocess.run(run, cwd=FOLDER, check=True, capture_output=True, text=True).stdout
    assert printed.split() == list(model.predict(frame))
    run = ["toise", "fit", "customers.csv", "--learner", "scale", "-o", "command.npz"]
    subprocess.run(run, cwd=FOLDER, check=True, capture_output=True)
    loaded = toise.load_model(FOLDER / "command.npz")
    assert list(loaded.predict(frame.assign(leaves=leaves).iloc[:, ::-1])) == list(
        model.predict(frame)
    )


def test_the_examples_of_the_manual_run():
    pages = [Path(name).read_text() for name in ["README.md", "docs/python.md"]]
    os.chdir(FOLDER)
    for page in pages:
        blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
        assert blocks
        exec("\n".join(blocks), {})
