"""A column is read by its declared type, so equal values are the same rows in every library."""

import ctypes
import datetime
import functools
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy import sparse
from tap import fails, recorded_warnings

import toise

ROWS = 60
K = np.arange(ROWS) % 3
NOISE = np.random.default_rng(1).normal(size=ROWS)
GAPS = np.arange(ROWS) % 7 == 3
LONG = 2**60 + 1
MONTHS = pd.to_datetime(["2023-04-01", "2023-05-01 08:30", "2023-06-01"], format="ISO8601")


def gapped(values):
    return [None if gap else value for value, gap in zip(values, GAPS)]


def forms(column):
    """A table with that column, as each library holds it."""
    frame = pd.DataFrame({"x": NOISE, "c": column})
    yield "pandas", frame
    yield "objects", frame.astype(object)
    yield "an array of objects", frame.to_numpy(object)
    if isinstance(frame.c.dtype, pd.CategoricalDtype) and frame.c.cat.categories.dtype != "str":
        return  # Only pandas has categories of every type.
    table = pa.Table.from_pandas(frame)
    yield "Arrow", table
    yield "Arrow in chunks", pa.concat_tables([table[:25], table[25:]])
    yield "a batch of Arrow", table.to_batches()[0]
    yield "pandas on Arrow", table.to_pandas(types_mapper=pd.ArrowDtype)
    yield "polars", pl.from_arrow(table)


def is_read_as(column, expected):
    """Whatever form the training rows and a query take, the features are the expected ones, in
    which a gap gets the mean."""
    expected = np.column_stack([NOISE, np.array(expected, dtype=float)])
    expected = np.where(np.isnan(expected), np.nanmean(expected, axis=0), expected)
    is_categorical = isinstance(column, pd.Categorical)
    for trained_on, table in forms(column):
        if is_categorical and "objects" in trained_on:
            continue  # Objects do not say that they are categories.
        model = toise.Identity().fit(table)
        for asked_with, query in forms(column):
            message = f"fitted on {trained_on}, and given {asked_with}"
            np.testing.assert_allclose(
                model.transform(query), expected, 1e-12, 1e-12, True, message
            )
            alone = model.transform(query[1:2])
            np.testing.assert_allclose(alone, expected[1:2], 1e-12, 1e-12, True, message)


INDICATORS = np.eye(3)[K]
INDICATORS_WITH_GAPS = np.where(GAPS[:, None], np.nan, INDICATORS)
WORDS = np.array(["NA", "a", "é"])[K].tolist()
WAITS = pd.to_timedelta(gapped(K * 1500), unit="ms")
TYPES = {
    "float32": (K.astype(np.float32) / 4, K / 4),
    "uint8": (K.astype(np.uint8), K),
    "bool": (K > 0, K > 0),
    "Int64": (pd.array(gapped(K), "Int64"), gapped(K)),
    "Float32": (pd.array(gapped(K / 4), "Float32"), gapped(K / 4)),
    "boolean": (pd.array(gapped(K > 0), "boolean"), gapped(K > 0)),
    "Decimal": (gapped(Decimal(int(k)) / 4 for k in K), gapped(K / 4)),
    "durations in ms": (WAITS.as_unit("ms"), gapped(K * 1.5)),
    "durations in ns": (WAITS.as_unit("ns"), gapped(K * 1.5)),
    "string": (pd.array(gapped(WORDS), "string"), INDICATORS_WITH_GAPS),
    "long integers": (LONG + K, INDICATORS),
    "short and long integers": (np.where(K, LONG + K, 1), INDICATORS),
    "long integers with gaps": (pd.array(gapped(LONG + K), "Int64"), INDICATORS_WITH_GAPS),
    "word categories": (pd.Categorical(gapped(WORDS), ["z", *WORDS[:3]]), INDICATORS_WITH_GAPS),
    "long integer categories": (pd.Categorical(gapped(LONG + K)), INDICATORS_WITH_GAPS),
    "fraction categories": (pd.Categorical(K / 10), INDICATORS),
    "truth categories": (pd.Categorical(K > 0), np.eye(2)[np.minimum(K, 1)]),
    "interval categories": (pd.cut(np.where(GAPS, 9, K), [-1, 0, 1, 2]), INDICATORS_WITH_GAPS),
    "date categories": (pd.Categorical(MONTHS[K]), INDICATORS),
    "zoned date categories": (pd.Categorical(MONTHS.tz_localize("UTC")[K]), INDICATORS),
    "period categories": (pd.Categorical(MONTHS.to_period("M")[K]), INDICATORS),
    "duration categories": (pd.Categorical(WAITS), INDICATORS_WITH_GAPS),
}
TESTS = {
    f"a column of {name} is the same in every library": functools.partial(is_read_as, *case)
    for name, case in TYPES.items()
}


def embeds(training, query):
    """The features of the query's column, by a model of the training column."""
    model = toise.Identity().fit(pd.DataFrame({"x": NOISE, "c": training}))
    return model.transform(pd.DataFrame({"x": NOISE, "c": query}))[:, 1:]


def test_a_duration_is_its_seconds_in_any_unit():
    waits = pd.to_timedelta(K * 1000, unit="h")
    for unit in "s", "ms", "us", "ns":
        assert (embeds(waits.as_unit("s"), waits.as_unit(unit)).ravel() == K * 3_600_000).all()


def test_a_category_is_found_by_its_value_and_not_by_its_spelling():
    zoned = MONTHS.tz_localize("UTC")[K]
    east = datetime.timezone(datetime.timedelta(hours=9))
    for training, query in [
        (MONTHS.as_unit("us")[K], pd.Categorical(MONTHS.as_unit("ns")[K])),
        (MONTHS.as_unit("s")[K], MONTHS[K]),
        (zoned, zoned.tz_convert(east)),
        (zoned, pd.Series(zoned.tz_convert(east), dtype=object)),
        (K, K.astype(float)),
        (K.astype(str), K),
        (np.array(["007", "008", "1.50"])[K], np.array([7, 8, 1.5])[K]),
        (pd.cut(K, [-1, 0, 1, 2]), pd.cut(K, [-1.0, 0.0, 1.0, 2.0])),
        (pd.cut(K, [-1.0, 0.0, 1.0, 2.0]), pd.cut(K, [-1, 0, 1, 2])),
    ]:
        assert (embeds(pd.Categorical(training), query) == INDICATORS).all(), training


def test_a_row_outside_the_bins_changes_no_other_row():
    query = pd.cut(np.append(K[:-1], 9), [-1, 0, 1, 2])
    assert (embeds(pd.cut(K, [-1, 0, 1, 2]), query)[:-1] == INDICATORS[:-1]).all()


def test_a_row_of_a_mixed_column_is_the_same_alone_and_in_a_batch():
    mixed = pd.Series([[False, True, "unknown"][k] for k in K], dtype=object)
    frame = pd.DataFrame({"x": NOISE, "member": mixed})
    model = toise.Identity().fit(frame)
    for i in range(3):
        for row in frame[i : i + 1], frame[i : i + 1].infer_objects():
            assert (model.transform(row)[0, 1:] == INDICATORS[i]).all()


def test_a_category_in_another_case_is_the_trained_one():
    plans = np.array(["basic", "pro", "team"])[K]
    assert (embeds(plans, np.char.capitalize(plans)) == INDICATORS).all()


def test_equal_instants_are_equal_in_any_unit_zone_and_library():
    days = pd.Timestamp("1969-12-25") + pd.to_timedelta(np.arange(ROWS) * 7001, "s")
    days += pd.Timedelta(250, "ms")
    model = toise.Identity().fit(pd.DataFrame({"x": NOISE, "c": days}))
    expected = model.transform(pd.DataFrame({"x": NOISE, "c": days}))
    assert len(np.unique(expected[:, 1:], axis=0)) == ROWS
    tokyo = days.tz_localize("UTC").tz_convert("Asia/Tokyo")
    for column in days.as_unit("ms"), days.as_unit("ns"), tokyo, tokyo.astype(str):
        for form, table in forms(column):
            assert (model.transform(table) == expected).all(), form
            assert (toise.Identity().fit(table).transform(table) == expected).all(), form


def test_long_ids_are_left_out_with_a_warning():
    for form, table in forms(LONG + np.arange(ROWS)[::-1]):
        with recorded_warnings() as caught:
            z = toise.Identity().fit_transform(table)
        assert (z == NOISE[:, None]).all(), form
        assert any("not used as features" in str(warning.message) for warning in caught), form


def test_lists_are_text():
    column = [[i % 2, i, i] for i in range(ROWS)]
    assert toise.Identity().fit_transform(pd.DataFrame({"x": NOISE, "c": column})).shape[1] > 1


def test_a_gap_that_only_the_query_has_gets_the_mean():
    frame = pd.DataFrame({"a": NOISE, "b": K})
    model = toise.KNNClassifier(k=1).fit(frame, NOISE > 0)
    query = pd.DataFrame({"a": [2.0, -2.0], "b": [np.nan, np.nan]})
    for form in query, query.convert_dtypes(), query.to_numpy(), query.to_numpy().tolist():
        np.testing.assert_allclose(model.transform(form), [[2, 1], [-2, 1]])
        assert model.predict(form).tolist() == [True, False]


def test_a_model_of_an_array_fills_a_frames_gaps_only_if_it_imputes():
    rows, query = np.column_stack([NOISE, K]), pd.DataFrame([[2.0, None]])
    np.testing.assert_allclose(toise.Impute().fit(rows).transform(query), [[2, 1]])
    with fails(ValueError, "NaN"):
        toise.PCA().fit(rows).transform(query)


def test_the_stored_nan_of_a_sparse_matrix_is_a_gap():
    rows = sparse.csr_array([[1, 0, 0], [0, 2, 0], [3, np.nan, 0], [0, 4, 5.0]])
    np.testing.assert_allclose(toise.Impute().fit(rows).transform(rows)[2], [3, 2, 0])


def test_the_value_under_a_mask_is_never_used():
    for dtype in int, np.float32, float, object:
        rows = np.ma.masked_equal(np.array([[1, 2], [2, 4], [3, -9999], [4, 6]], dtype), -9999)
        model = toise.Impute().fit(rows)
        assert model.transform(rows)[2].tolist() == [3, 4]
        assert model.pair_distance(np.ma.stack([rows[1:2], rows[2:3]], axis=1)).tolist() == [1]
    with fails(ValueError, "NaN"):
        toise.PCA().fit(rows.astype(float))
    with fails(ValueError, "gap", "row 3"):
        toise.KNN(k=1).fit(np.eye(4), np.ma.masked_equal([0, 1, -1, 1], -1))


def test_an_array_that_states_its_byte_order_is_read():
    rows = np.column_stack([NOISE, K])
    for item in ctypes.c_double, ctypes.c_float:
        stated = np.asarray((item * 2 * ROWS)())
        stated[:] = rows
        assert memoryview(stated).format[0] in "<>"
        for form in stated, stated.astype(stated.dtype.newbyteorder()):
            np.testing.assert_allclose(toise.Identity().fit(form).transform(form), rows, 1e-6)
    pairs = np.asarray((ctypes.c_int64 * 2 * 30)())
    pairs[:] = np.arange(30)[:, None] + [0, 3]
    expected = toise.RGML().fit(rows, similar=pairs.tolist()).components_
    np.testing.assert_array_equal(toise.RGML().fit(rows, similar=pairs).components_, expected)


def test_pairs_may_have_categories():
    rows = np.array([[0, "a"], [3, "a"], [0, "b"], [1, "b"]] * 3, object)
    distances = toise.Identity().fit(rows).pair_distance(rows[[[0, 1], [0, 2]]])
    np.testing.assert_allclose(distances, [3, np.sqrt(2)])


def test_a_cell_that_cannot_be_read_is_refused_in_the_words_of_python():
    with fails(ValueError, "row 60", '"12a"', 'dtype "category"'):
        embeds([*NOISE[:-1], "12a"], NOISE)
    with fails(ValueError, "infinity"):
        embeds(NOISE, pd.Series([*K[:-1], np.inf], dtype=object))
    with fails(ValueError, "Complex"):
        embeds(NOISE * 1j, NOISE)


def test_fit_transform_hides_each_rows_own_target_from_the_next_step():
    random = np.random.default_rng(2)
    stores = pd.Categorical([f"S{store}" for store in random.integers(200, size=1000)])
    frame = pd.DataFrame({"store": stores, "size": random.normal(size=1000)})
    noise = random.normal(size=1000)
    coder = toise.Encode()
    mean, _, size, effect = coder.fit_transform(frame, noise).T[:4]
    np.testing.assert_array_equal(size, frame["size"])
    assert np.abs(np.corrcoef([noise, mean, effect])[0, 1:]).max() < 0.12
    assert np.corrcoef(coder.transform(frame)[:, 0], noise)[0, 1] > 0.3
