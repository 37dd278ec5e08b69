"""Fits can be interrupted, run side by side and repeated, within bounded memory."""

import _thread
import gc
import multiprocessing
import operator
import threading
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numba
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_info, threadpool_limits

from svm_lit.engine import sources, tiles
from svm_lit.engine.runtime import progress
from svm_lit.engine.smo import decomposition
from svm_lit.estimators.svc import SVC
from svm_lit.support.data import clusters, moons

X, y = clusters(900, noise=1.2)


def surroundings():
    blas = [pool["num_threads"] for pool in threadpool_info()]
    return blas, threading.active_count(), np.random.get_state()[1].tolist()


def peak_megabytes(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


def test_ctrl_c_stops_a_fit_and_keeps_the_earlier_model():
    calls = []

    def kernel(A, B):
        calls.append(len(A))
        if len(calls) == 4:
            _thread.interrupt_main()
        return np.exp(A @ B.T / 50)

    model = SVC().fit(X, y)
    expected, before = model.predict(X), surroundings()
    with pytest.raises(KeyboardInterrupt):
        model.set_params(kernel=kernel).fit(*clusters(30_000, noise=3))
    assert len(calls) < 50 and surroundings() == before
    assert_array_equal(model.predict(X), expected)


@pytest.mark.parametrize(
    "module, name",
    [
        (sources, "_non_zeros"),
        (tiles, "_padded"),
        (tiles, "invert"),
        (decomposition, "select_working_set"),
    ],
)
def test_ctrl_c_in_a_loop_that_returns_several_arrays(module, name, monkeypatch):
    rng = np.random.default_rng(0)
    rows, labels = 1.0 * (rng.random((4500, 100)) < 0.05), rng.integers(2, size=4500)
    model, loop = SVC(n_jobs=1).fit(rows, labels), getattr(module, name)

    def interrupted(*arguments):
        "No bytecode runs between the two calls, so the loop is the first to hear."
        calls = _thread.interrupt_main, partial(loop, *arguments)
        return list(map(operator.call, calls))[1]

    monkeypatch.setattr(module, name, interrupted)
    with pytest.raises(KeyboardInterrupt):
        model.fit(rows, labels)


def test_threads_give_the_serial_result_and_change_no_setting():
    def fit(n_jobs):
        return SVC(probability=True, n_jobs=n_jobs).fit(X, y).predict_proba(X)

    serial, before = fit(1), surroundings()
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(fit, [1, 2, 3, None]):
            assert_array_equal(result, serial)
    assert surroundings() == before


def test_a_fit_holds_blas_to_one_thread_under_the_main_threads_limit():
    seen = set()

    def kernel(A, B):
        pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
        seen.update(pool["num_threads"] for pool in pools if len(A) > 8)
        return A @ B.T

    with threadpool_limits(2), ThreadPoolExecutor(1) as pool:
        before = surroundings()[0]
        pool.submit(SVC(kernel=kernel).fit, *moons(50)).result()
        assert seen == {1} and surroundings()[0] == before


def test_a_progress_bar_announces_compiling_and_moves_with_nothing_to_report(capsys):
    redrawn = threading.Event()
    with progress(True, "Solving", 1) as bar:
        assert numba.njit(lambda: 1)() == 1
        assert "Compiling" in capsys.readouterr().err and bar.desc == "Solving"
        bar.refresh = redrawn.set
        assert redrawn.wait(60)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_processes_give_the_serial_result(method):
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip(f"this system cannot {method}")
    serial = SVC().fit(X, y)
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        model = pool.submit(SVC().fit, X, y).result(timeout=300)
    assert_array_equal(model.decision_function(X), serial.decision_function(X))


def test_a_parallel_grid_search_gives_the_serial_result():
    serial, parallel = (
        GridSearchCV(SVC(), {"C": [1, 10]}, cv=2, n_jobs=n_jobs).fit(X, y).cv_results_
        for n_jobs in (1, -1)
    )
    assert_array_equal(parallel["mean_test_score"], serial["mean_test_score"])


def test_repeated_fits_do_not_grow():
    model, data, sizes = SVC(warm_start=True), moons(100), []
    model.fit(*data).predict(data[0])
    tracemalloc.start()
    try:
        for _ in range(2):
            for _ in range(100):
                model.fit(*data).predict(data[0])
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert sizes[1] - sizes[0] < 50_000


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_a_million_rows_are_predicted_in_bounded_memory(kernel):
    model = SVC(kernel=kernel).fit(*clusters(40, classes=10, noise=0.2))
    rows = np.random.default_rng(0).normal(size=(1_000_000, 2))
    expected, found = model.predict(rows[-1000:]), []
    # The values of the 45 machines for all the rows would take 343 MB.
    assert peak_megabytes(lambda: found.append(model.predict(rows))) < 100
    assert_array_equal(found[0][-1000:], expected)


def test_cache_size_is_honoured():
    rng = np.random.default_rng(0)
    rows, labels = rng.normal(size=(8000, 100)), rng.integers(0, 2, 8000)
    SVC().fit(rows[:1000], labels[:1000])
    # Nearly every row is a support vector, and the kernel matrix would take 488 MB.
    assert peak_megabytes(lambda: SVC(cache_size=10).fit(rows, labels)) < 120
