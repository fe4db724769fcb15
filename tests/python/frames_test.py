"""Data frames with text, ids and gaps; and the examples of the manual."""

import os
import re
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from tap import FOLDER, command, fails, recorded_warnings

import toise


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


def plain_columns(seed, count=200):
    """Numbers and categories in every type that pandas has for them, most of them with gaps."""
    random = np.random.default_rng(seed)

    def drawn(values, dtype):
        return pd.Series([values[i] for i in random.integers(0, len(values), count)], dtype=dtype)

    towns = [
        *(f"town {k}" for k in range(60)),
        "7",
        "07",
        "7.0",
        "1e+2",
        "1-2",
        "NA",
        "?",
        "é",
        None,
    ]
    columns = [
        drawn([-1.5, 0.1, 1e20, np.nan], "float64"),
        drawn([-1.5, 0.1, np.nan], "float32"),
        drawn([-3, 0, 250], "int64"),
        drawn([True, False], "bool"),
        drawn([1, 200, None], "UInt8"),
        drawn([True, False, None], "boolean"),
        drawn([0.25, 2, None], "Float64"),
        drawn([0.25, 2, None], "object"),
        drawn([0, 0.5, 3], "Sparse[float64]"),
        *(drawn(["a", "B", "NA", "", None], kind) for kind in ("object", "string", "category")),
        drawn(["a", "b", None], "string[python]"),
        drawn([10, 20, None], "category"),
        drawn([True, False, None], "category"),
        drawn([*range(-5, 70), None], "category"),
        drawn([0.1, 2, None], "float32[pyarrow]"),
        drawn(["a", "?", None], "string[pyarrow]"),
        drawn(towns, "object"),
        drawn(towns, "category"),
    ]
    return pd.DataFrame({f"column {j}": column for j, column in enumerate(columns)})


def test_a_blank_among_numbers_is_a_gap_as_in_a_file():
    frame = pd.DataFrame({"total": ["1.5", " ", " 4.5", "6.0 "], "age": [1.5, 2.5, 2.0, 1.0]})
    assert toise.Impute().fit_transform(frame)[:, 0].tolist() == [1.5, 4, 4.5, 6]


def test_blanks_around_a_code_or_a_text_make_no_difference():
    stores = [f"store{k % 50}" for k in range(200)]
    notes = [f"parcel {k % 20} is late" for k in range(200)]
    for frame in pd.DataFrame({"store": stores}), pd.DataFrame({"note": notes}):
        fitted = toise.Learner("encode").fit(frame, np.arange(200) % 2)
        for rows in frame[:1], frame[:9]:
            assert np.array_equal(fitted.transform(" " + rows + " "), fitted.transform(rows))


def test_a_row_of_numbers_and_categories_has_the_features_that_it_has_in_a_batch():
    frame, queries = plain_columns(1), plain_columns(2, 120)
    fitted = toise.Learner("pipeline{ encode, impute }").fit(frame, np.arange(len(frame)) % 2)
    fitted.save(FOLDER / "plain.npz")
    loaded = toise.load_model(FOLDER / "plain.npz")
    expected = fitted.transform(queries)
    for is_known in True, False:  # Other versions of pandas hand out their cells in another way.
        with mock.patch("toise._row._has_known_layout", return_value=is_known):
            for model, rows in (fitted, queries), (loaded, queries.iloc[:, ::-1].assign(more="x")):
                alone = [model.transform(rows[i : i + 1])[0] for i in range(len(rows))]
                np.testing.assert_array_equal(alone, expected)


def test_a_row_is_read_alike_however_its_frame_was_made():
    """Each way leaves other blocks in pandas' private layout, which the short cut reads."""
    random = np.random.default_rng(4)
    frame, queries = plain_columns(1), plain_columns(2, 12)
    times = pd.date_range("2024-03-01", periods=len(frame), freq="31h", tz="Europe/Paris")
    for table, rows in (frame, queries), (frame.assign(at=times), queries.assign(at=times[5:17])):
        codes = table.astype(str).apply(lambda column: column.factorize()[0])
        toise.Identity().fit(table, np.sin(codes).sum(axis=1)).save(FOLDER / "made.npz")
        model = toise.load_model(FOLDER / "made.npz")
        for i, expected in enumerate(model.transform(rows)):
            row = rows.iloc[[i], random.permutation(rows.shape[1])]
            cut, moved = random.integers(1, row.shape[1]), random.choice(row.columns)
            for made in [
                row,
                row.copy(),
                row.astype(object),
                row.iloc[0].to_frame().T,
                row.assign(other=0.5, **{moved: row[moved]}).drop(columns="other"),
                pd.concat([row.iloc[:, cut:], row.iloc[:, :cut]], axis=1),
                pd.DataFrame(row.to_dict("records")),
                pd.DataFrame(row.to_dict("records")).convert_dtypes(dtype_backend="pyarrow"),
            ]:
                np.testing.assert_allclose(model.transform(made)[0], expected, 1e-12, 1e-12)


def test_novelty_names_the_column_and_the_cause():
    frame, leaves = customers()
    frame = frame[["plan", "age", "visits"]]
    model = toise.KNNClassifier().fit(frame, leaves)
    queries = frame[1:3].assign(age=[4000, np.nan])
    shares, why = model.novelty(queries, return_reasons=True)
    assert (shares == model.novelty(queries)).all()
    assert pd.DataFrame(why).to_dict("list") == {"column": ["age"] * 2, "cause": ["range", "gap"]}


def test_votes_are_the_shares_of_the_neighbours_in_the_order_of_the_classes():
    model = toise.KNNClassifier(k=4).fit([[0], [1], [2], [3], [50]], ["z", "a", "z", "z", "m"])
    np.testing.assert_allclose(model.votes([[1]]), [[0.25, 0, 0.75]])


def test_an_audit_takes_the_order_of_dates():
    frame = pd.DataFrame({"day": [f"{1 + i % 12:02}/{1 + i % 7:02}/2024" for i in range(60)]})
    labels = np.arange(60) % 12 < 6
    with fails(ValueError, "pass day_first"):
        toise.audit(frame, labels, quick=True)
    assert len(toise.audit(frame, labels, day_first=True, quick=True).score) == 60


def test_a_row_alone_is_read_as_it_is_in_a_batch():
    frame, leaves = customers()
    random = np.random.default_rng(2)
    frame["is_new"] = random.random(len(frame)) < 0.5
    frame["score"] = np.where(frame.index % 3 == 0, np.nan, random.random(len(frame)))
    frame["height"] = random.random(len(frame)).astype(np.float32)
    frame["size"] = pd.Categorical(random.choice([0.5, 1.0], len(frame)))
    frame["town"] = [f"town {k}" for k in random.integers(0, 70, len(frame))]
    queries = frame[:20].copy()
    queries.loc[1, ["region", "joined", "town", "size"]] = None
    queries.loc[2, "plan"] = "unheard of"
    fitted = toise.Learner("scale").fit(frame, leaves)
    fitted.save(FOLDER / "rows.npz")
    loaded = toise.load_model(FOLDER / "rows.npz")
    for model, rows in (fitted, queries), (loaded, queries), (loaded, queries.iloc[:, ::-1]):
        alone = [model.transform(rows[i : i + 1])[0] for i in range(len(rows))]
        np.testing.assert_allclose(alone, fitted.transform(queries), rtol=0, atol=1e-12)
    with fails(ValueError, "infinity"):
        fitted.transform(queries[:1].assign(age=np.inf))
    with fails(ValueError, "feature names"):
        fitted.transform(queries[:1].rename(columns={"age": "years"}))


def test_a_table_with_an_id_a_date_text_and_gaps_is_learned():
    frame, leaves = customers()
    with recorded_warnings() as caught:
        model = toise.AutoClassifier().fit(frame[:150], leaves[:150])
    assert any("['customer_id']" in str(warning.message) for warning in caught)
    assert model.score(frame[150:], leaves[150:]) > 0.85
    shares = dict(zip(model.feature_names_in_, model.feature_importances_, strict=True))
    assert shares["customer_id"] == 0 and shares["plan"] + shares["age"] > 0.8
    assert model.kneighbors(frame[:3], 1, return_distance=False).ravel().tolist() == [0, 1, 2]
    strange = frame[:2].assign(plan="gold", age=np.nan)
    assert model.predict_proba(strange).shape == (2, 2)


def test_a_warning_points_at_the_callers_line():
    frame, leaves = customers()
    frame = frame.assign(left=np.asarray(leaves == leaves[0], float))
    with recorded_warnings() as caught:
        toise.Learner("centroid").fit(frame, leaves)
        toise.RGML().fit_transform(frame, leaves)  # This passes through scikit-learn.
    # The first comes from Python, and the second from the library.
    for words in "['customer_id']", "gives the label away":
        assert {each.filename for each in caught if words in str(each.message)} == {__file__}


def test_a_transformer_fills_a_frames_gaps_and_names_its_outputs():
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
    printed = command("predict", "python.npz", "customers.csv")
    assert printed.split() == list(model.predict(frame))
    command("fit", "customers.csv", "--learner", "scale", "-o", "command.npz")
    loaded = toise.load_model(FOLDER / "command.npz")
    assert list(loaded.predict(frame.assign(leaves=leaves).iloc[:, ::-1])) == list(
        model.predict(frame)
    )


def test_neighbours_have_the_ids_of_their_file_though_a_row_was_dropped():
    (FOLDER / "named.csv").write_text("name,x,y\nann,0,a\nbob,1,\ncy,2,b\ndi,9,b\n")
    for flag, expected in [("--id", ["cy", "ann"]), ("--ignore", ["3", "1"])]:
        command("fit", "named.csv", flag, "name", "--learner", "knn{k=1}", "-o", "n.npz")
        model = toise.load_model(FOLDER / "n.npz")
        positions = model.kneighbors(pd.DataFrame({"x": [1.5]}), 2, return_distance=False)
        assert model.neighbor_ids(positions).tolist() == [expected]


def embedded_by_command(model, table):
    command("transform", model, table, "-o", "embedded.npy")
    return np.load(FOLDER / "embedded.npy")


def test_a_sign_for_a_gap_means_the_same_in_a_frame_and_in_its_file():
    """pandas leaves ? as a text, and writes it without quotes."""
    random = np.random.default_rng(3)
    stores = [f"store{k}" for k in range(50)] + ["?"] * 20
    frame = pd.DataFrame(
        {
            "plan": random.choice(["basic", "pro", "?", "N/A"], 400),
            "store": random.choice(stores, 400),
        }
    )
    y = (frame.store == "?") + random.random(400)
    frame.assign(y=y).to_csv(FOLDER / "signs.csv", index=False)
    toise.Identity().fit(frame, y).save(FOLDER / "python.npz")
    command("fit", "signs.csv", "--learner", "identity", "-o", "command.npz")
    for name in "python.npz", "command.npz":
        model, expected = toise.load_model(FOLDER / name), embedded_by_command(name, "signs.csv")
        np.testing.assert_allclose(model.transform(frame), expected, 1e-6, 1e-6)
        alone = [model.transform(frame[i : i + 1])[0] for i in range(30)]
        np.testing.assert_allclose(alone, expected[:30], 1e-6, 1e-6)


def test_the_command_scores_a_model_from_python_on_a_target_in_dollars():
    frame = pd.DataFrame({"x": np.sqrt(range(20)), "price": [f"${k}.50" for k in range(20)]})
    toise.KNNRegressor(k=1).fit(frame[["x"]], frame.price).save(FOLDER / "prices.npz")
    frame.to_csv(FOLDER / "prices.csv", index=False)
    printed = command("predict", "prices.npz", "prices.csv")
    assert [float(word) for word in printed.split()] == [k + 0.5 for k in range(20)]


def test_a_model_from_a_file_follows_respelled_names_and_overlooks_other_columns():
    frame, leaves = customers()
    frame = frame[["age", "joined", "plan"]].rename(columns={"age": "age in years"})
    fitted = toise.KNNClassifier().fit(frame, leaves)
    fitted.save(FOLDER / "names.npz")
    query = frame[:3].set_axis(["Age_in_years", "JOINED", "plan"], axis=1).assign(ratio=np.inf)
    found = toise.load_model(FOLDER / "names.npz").contributions(query.iloc[:, ::-1])
    expected = np.insert(fitted.contributions(frame[:3])[:, [2, 1, 0, 3]], 0, 0, axis=1)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12)


def test_text_large_categories_and_units_are_learned_with_a_target_in_dollars():
    random = np.random.default_rng(26)
    store, power, is_new = (random.integers(0, n, 600) for n in (50, 100, 2))
    frame = pd.DataFrame(
        {
            "store": [f"S{k}" for k in store],
            "power": [f"{k + 40} bhp" for k in power],
            "advert": [f"car {i} is {'brand new' if k else 'worn'}" for i, k in enumerate(is_new)],
        }
    )
    # Each column makes a third of the variance, so an r2 above 2/3 needs them all.
    prices = pd.Series(1000 * (store % 2) + 17 * power + 1000 * is_new).map("${:,.2f}".format)
    model = toise.Auto().fit(frame[:500], prices[:500])
    assert model.score(frame[500:], prices[500:]) > 0.8
    unseen = pd.DataFrame({"store": ["S99", None], "power": [75, 80], "advert": ["zebra", None]})
    assert np.isfinite(model.predict(unseen)).all()
    with fails(ValueError, "row 2", "$5.5.0"):
        toise.AutoRegressor().fit(frame[:3], ["$1.50", "$5.5.0", "$2"])


def test_the_options_of_fit_say_how_to_read_a_frame():
    frame = pd.DataFrame({"day": ["01/02/2024", "03/02/2024", "02/02/2024"], "x": [1.5, 0.5, 2.5]})
    with fails(ValueError, "row 1", "day_first=True"):
        toise.Identity().fit(frame)
    iso = frame.assign(day=pd.to_datetime(frame.day, dayfirst=True))
    expected = toise.Identity().fit_transform(iso)
    assert (toise.Identity().fit(frame, day_first=True).transform(frame) == expected).all()
    digits = frame.assign(day=[20240201, 20240203, 20240202])
    assert (toise.Identity().fit(digits, dates="day").transform(digits) == expected).all()
    with fails(ValueError, "time", "'week'"):
        toise.Identity().fit(iso, time="week")
    with fails(ValueError, "row 2", "time is missing"):
        toise.Identity().fit(iso.assign(x=[1, None, 2]), time="x")


def test_a_frame_with_the_newest_row_first_is_judged_on_later_rows():
    frame, leaves = customers()
    model = toise.AutoClassifier(effort=0.1).fit(frame[::-1], leaves[::-1])
    assert "on later rows" in model.report_["summary"]


def test_a_frame_with_a_gap_and_swapped_rows_is_judged_on_later_rows():
    days = pd.Series(pd.date_range("2020-01-01", periods=200))
    days[[40, 41, 90]] = [days[41], days[40], pd.NaT]
    frame, walk = days.to_frame("day"), np.random.default_rng(0).normal(size=200).cumsum()
    model = toise.AutoRegressor(effort=0.1).fit(frame, walk)
    assert "on later rows" in model.report_["summary"]
    assert np.isfinite(model.predict(frame)).all()


def test_the_examples_of_the_manual_run():
    pages = [Path(name).read_text() for name in ["README.md", "docs/python.md"]]
    os.chdir(FOLDER)
    for page in pages:
        blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
        assert blocks
        exec("\n".join(blocks), {})
