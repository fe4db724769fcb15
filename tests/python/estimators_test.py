"""What the estimators take and give, and how they agree with the command and Lua."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import warnings
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.datasets import load_iris, load_wine
from sklearn.exceptions import NotFittedError
from tap import FOLDER, command, fails, recorded_warnings

import toise

X, Y = load_wine(return_X_y=True)


def test_a_linear_map_is_shaped_as_in_metric_learn():
    model = toise.NCA(dims=2).fit(X, Y)
    z, matrix = model.transform(X), model.get_mahalanobis_matrix()
    assert model.components_.shape == (2, 13)
    np.testing.assert_allclose(z, X @ model.components_.T + model.offset_, atol=1e-9)
    differences = X[:5] - X[5:10]
    expected = np.sqrt(np.einsum("ij,jk,ik->i", differences, matrix, differences))
    np.testing.assert_allclose(model.pair_distance(np.stack([X[:5], X[5:10]], 1)), expected)
    assert not hasattr(toise.KPCA().fit(X), "components_")


def test_parameters_and_docstrings_come_from_the_schema():
    assert toise.RGML().get_params()["lambda_"] == 0.05
    assert "lambda_ : a number" in toise.RGML.__doc__
    by_name = toise.RGML(loss="student{ dof = 5 }", lambda_=np.float64(0.1)).fit(X, Y)
    by_text = toise.Learner("rgml{ loss = loss.student{ dof = 5 }, lambda = 0.1 }").fit(X, Y)
    np.testing.assert_array_equal(by_name.components_, by_text.components_)
    nested = toise.Clean(learner=toise.KNN(k=3)).set_params(learner__k=1)
    assert nested.fit(X, Y).score(X, Y) > 0.7


def test_the_type_hints_are_those_of_the_schemas():
    printed = subprocess.check_output([sys.executable, "-B", "scripts/python_stubs.py"], text=True)
    assert printed == Path("python/toise/learners.pyi").read_text(), "run scripts/python_stubs.py"


def test_single_precision_and_sparse_rows_give_the_model_of_doubles():
    rows = X.astype(np.float32)
    expected = toise.Learner("pipeline{ rml, knn }").fit(rows.astype(float), Y)
    for form in [rows, np.asfortranarray(rows), sparse.csr_matrix(rows), sparse.coo_array(rows)]:
        model = toise.Learner("pipeline{ rml, knn }").fit(form, Y)
        np.testing.assert_allclose(model.transform(form), expected.transform(rows), atol=1e-6)
        assert (model.predict(form) == expected.predict(rows)).all()


def test_pairs_and_triplets_stand_in_for_labels():
    similar = np.array([(i, i + 1) for i in range(len(Y) - 1) if Y[i] == Y[i + 1]])
    triplets = np.column_stack([similar, (similar[:, 0] + 89) % len(Y)])
    plain = toise.KNNClassifier().fit(X, Y).score(X, Y)
    for model in toise.RGML().fit(X, similar=similar), toise.SCML().fit(X, triplets=triplets):
        z = model.transform(X)
        assert toise.KNNClassifier().fit(z, Y).score(z, Y) > plain + 0.1
    with fails(ValueError, "similar", "0 to 177"):
        toise.RGML().fit(X, similar=[(0, 178)])


def test_a_pickle_gives_the_same_bits():
    model = toise.AutoRegressor().fit(X[:, 1:], X[:, 0])
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.predict(X[:, 1:]), model.predict(X[:, 1:]))


def test_model_files_pass_to_the_command_and_back():
    x, y = load_iris(return_X_y=True)
    np.savetxt(FOLDER / "iris.csv", np.column_stack([x, y]), "%g", ",")
    np.savetxt(FOLDER / "queries.csv", x, "%g", ",")
    model = toise.Learner("pipeline{ rgml, knn }").fit(x, y)
    model.save(FOLDER / "python.npz")
    printed = command("predict", FOLDER / "python.npz", FOLDER / "queries.csv").split()
    assert printed == [str(label) for label in model.predict(x)]
    command("fit", FOLDER / "iris.csv", "--learner", "rgml", "-o", FOLDER / "command.npz")
    loaded = toise.load_model(FOLDER / "command.npz")
    np.testing.assert_array_equal(loaded.components_, model.components_)
    assert loaded.predict(x).tolist() == model.predict(x).tolist()


def test_bad_input_raises_what_scikit_learn_raises():
    model = toise.RGML().fit(X, Y)
    with fails(NotFittedError):
        toise.RGML().transform(X)
    with fails(ValueError, "12 features"):
        model.transform(X[:, :12].copy())
    with fails(ValueError, "NaN"):
        model.transform(np.full((1, 13), np.nan))
    with fails(ValueError, "NaN"):
        toise.RGML().fit(np.where(X > 1000, np.nan, X), Y)
    with fails(ValueError, "did you mean", "tyler"):
        toise.RGML(loss="tyle").fit(X, Y)
    with fails(ValueError, "lambda"):
        toise.RGML(lambda_=-1).fit(X, Y)
    with fails(ValueError, "object"):
        toise.RGML(lambda_=object()).fit(X, Y)
    with fails(ValueError, "at least 1"):
        toise.KNN().fit(X, Y).kneighbors(X, 0)
    with fails(OSError, "nowhere.npz"):
        toise.load_model(FOLDER / "nowhere.npz")
    with fails(AttributeError, "RGLM"):
        toise.RGLM()


def test_a_damaged_sparse_matrix_is_refused():
    rows = sparse.csr_matrix(X)
    rows.indices[5] = 10**6
    with fails(ValueError, "indices"):
        toise.PCA().fit(rows)
    with fails(ValueError, "indices"):
        toise.KNN().fit(X, Y).predict(rows)


def test_a_job_past_the_memory_limit_is_a_memory_error():
    rows = np.random.default_rng(1).normal(size=(200_000, 2))
    with fails(MemoryError, "landmarks"):
        toise.RML(kernel="rbf").fit(rows, rows[:, 0] > 0)


def test_warnings_are_python_warnings():
    labels = np.append(Y[:-1], 9)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with fails(toise.ToiseWarning, '"9"'):
            toise.RGML().fit(X, labels)
        with fails(toise.ToiseWarning, "pca cannot use the triplets"):
            toise.PCA().fit(X, triplets=[(0, 1, 100)])


def test_other_threads_run_during_a_fit_and_an_interrupt_cancels_it():
    def interrupt():
        time.sleep(0.3)
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with fails(KeyboardInterrupt):
        toise.NCA(optimizer="adam{ max_iterations = 2000000000, tolerance = 0 }").fit(X, Y)
    assert toise.KNNClassifier(k=1).fit(X, Y).score(X, Y) == 1


def test_threads_share_a_model():
    model = toise.Learner("pipeline{ rgml, knn }").fit(X, Y)
    answers = []
    threads = [threading.Thread(target=lambda: answers.append(model.predict(X))) for _ in range(20)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(answers) == 20 and all((answer == model.predict(X)).all() for answer in answers)


def test_verbose_shows_progress_and_nothing_else_prints():
    script = (
        "import sys, toise; from sklearn.datasets import load_iris;"
        "toise.Tune(candidates=['knn'], verbose=len(sys.argv) > 1).fit(*load_iris(return_X_y=True))"
    )
    for flags, expected in ([], []), (["verbose"], ["tune: 5 of 5"]):
        done = subprocess.run([sys.executable, "-B", "-c", script, *flags], capture_output=True)
        lines = [line.strip() for line in done.stderr.decode().splitlines()]
        assert (done.stdout, lines[-1:]) == (b"", expected), done


def test_auto_also_tries_the_learners_that_it_is_given():
    with recorded_warnings() as caught:
        model = toise.Auto(also=[toise.RGML(), "knn{ k = 999 }"]).fit(X, Y)
    assert model.report_["candidates"][-3:-1] == ["rgml", "knn{ k = 999 }"]
    assert any("passed over knn" in str(warning.message) for warning in caught)


def test_an_audit_finds_planted_mistakes():
    labels = np.array(["a", "b", "c"])[Y]
    labels[[3, 170]] = ["c", "a"]
    found = toise.audit(X, labels)
    assert set(np.argsort(-found.score)[:2]) == {3, 170}
    assert found.suggested[[3, 170]].tolist() == ["a", "c"] and found.suspect[[3, 170]].all()
