"""The benchmarks run, and their checks give known values. No test compares times."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn import svm

from benchmarks.case import ONE_ROW, OURS, SKLEARN, Case, Run
from benchmarks.checks import extract, judge, primal_objective
from benchmarks.compare import speedups
from benchmarks.data import Data, Generated
from benchmarks.libraries import build, installed
from benchmarks.runner import Runner
from benchmarks.store import Store
from benchmarks.suites import SUITES
from benchmarks.suites.kernel import kernel_case
from benchmarks.suites.linear import linear_case
from svm_lit.engine import policy
from tools.paths import ROOT

needs_fork = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX processes")


def bench(*arguments):
    command = [sys.executable, "-m", "benchmarks", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def figures(case, data, model):
    run = Run(model=extract(case, model))
    judge(case, data, [run])
    return run.figures


@needs_fork
def test_a_small_run_saves_one_objective_for_every_library(tmp_path):
    result = bench("--case", "SVC digits", "--rows", 100, "--out", tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    text = (tmp_path / "quick.json").read_text()
    (case,) = json.loads(text)["cases"]
    assert case["shape"] == [100, 64] and set(case["speedup"]) == {"fit", "predict"}
    reference = case["runs"][SKLEARN]["objective"]
    for run in case["runs"].values():
        assert run["objective"] == pytest.approx(reference, rel=1e-4)
    assert str(ROOT) not in text and str(tmp_path) not in text


@needs_fork
def test_missing_files_are_named_before_anything_runs(tmp_path):
    result = bench("--data", tmp_path)
    assert result.returncode == 2 and "a9a.bz2" in result.stderr and not result.stdout


@needs_fork
def test_a_stopped_library_leaves_a_lower_bound(tmp_path):
    endless = {"kernel": "linear", "C": 1e12, "tol": 1e-12}
    case = Case("endless", "SVC", endless, Generated(2000), shares_process=True)
    easy = replace(case, parameters={}, source=Generated(100))
    store, runner = Store(tmp_path), Runner(SKLEARN)
    try:
        assert runner.measure(easy, store.path(easy.source), None).stopped is None
        run = runner.measure(case, store.path(case.source), 0.05)
    finally:
        runner.stop()
    assert (run.stopped, run.seconds) == ("fit", {"fit": 0.05})


def test_the_ratio_is_to_the_fastest_peer_and_marks_a_bound():
    runs = {
        OURS: Run({"fit": 2.0, "predict": 1.0, ONE_ROW: 1.0}),
        "slow": Run({"fit": 20.0, "predict": 0.5}),
        "stopped": Run({"fit": 10.0}, stopped="fit"),
    }
    assert speedups(runs) == {
        "fit": {"ratio": 5, "peer": "stopped", "bound": ">"},
        "predict": {"ratio": 0.5, "peer": "slow", "bound": ""},
    }


@pytest.mark.parametrize(
    ("estimator", "given", "objective"),
    [
        ("SVC", {"C": 1}, -100.877288),
        ("OneClassSVM", {"nu": 0.5}, 3366.935440),
        ("SVR", {"C": 1, "epsilon": 0.1}, -95.509946),
        ("NuSVR", {"C": 1, "nu": 0.5}, -107.405042),
        ("NuSVC", {"nu": 0.5}, 9.563391),
    ],
)
def test_objectives_are_those_libsvm_prints(dataset, estimator, given, objective):
    X, y = dataset("heart_scale")
    data = Data(X.toarray(), y)
    case = kernel_case("", estimator, Generated(0), gamma=1 / 13, **given)
    model = build(SKLEARN, case, len(y)).fit(data.X, y)
    found = figures(case, data, model)
    if estimator == "NuSVC":  # LIBSVM prints it after dividing by the margin
        found["objective"] *= (abs(model.dual_coef_).sum() / (0.5 * len(y))) ** 2
    assert found["objective"] == pytest.approx(objective, rel=1e-4)
    assert found["violation"] < 1.1e-3


@pytest.mark.parametrize("classes", [2, 4])
def test_the_check_tells_a_loose_fit_from_a_tight_one(classes):
    source = Generated(200, classes, test_rows=100)
    case, data = kernel_case("", "SVC", source, C=3, gamma=0.05), source.make()
    tight, loose = (
        svm.SVC(C=3, gamma=0.05, tol=tol).fit(data.X, data.y) for tol in (1e-6, 0.5)
    )
    good, poor = figures(case, data, tight), figures(case, data, loose)
    assert good["violation"] < 1e-5 and 0.1 < poor["violation"] <= 0.5
    assert good["objective"] < poor["objective"]
    assert good["test score"] == tight.score(data.X_test, data.y_test)


def test_primal_objective_by_hand():
    data = Data(np.array([[0.0], [1.0]]), np.array([3.0, 7.0]))
    W, b = np.array([[2.0]]), np.array([-0.5])
    for loss, expected in [("hinge", 2 + 0.5), ("squared_hinge", 2 + 0.25)]:
        case = linear_case("", Generated(0), loss)
        assert primal_objective(case, data, W, b) == expected


@pytest.mark.skipif(not installed("LIBLINEAR"), reason="LIBLINEAR is not installed")
@pytest.mark.parametrize("classes", [2, 3])
def test_liblinear_is_given_scikit_learn_s_problem(classes):
    source = Generated(200, classes)
    case, data = linear_case("", source), source.make()
    model = build("LIBLINEAR", case, 200)
    model.fit(model.convert(data.X, data.y), data.y)
    reference = build(SKLEARN, case, 200).fit(data.X, data.y)
    np.testing.assert_allclose(model.coef_, reference.coef_, atol=1e-3)
    np.testing.assert_allclose(model.intercept_, reference.intercept_, atol=1e-3)


@pytest.mark.parametrize("suite", SUITES)
def test_every_case_has_its_own_name_and_builds(suite):
    cases = SUITES[suite]
    assert len({case.name for case in cases}) == len(cases)
    for case in cases:
        for library in {OURS, SKLEARN} & {OURS, *case.peers}:
            assert hasattr(build(library, case, 100), "fit")


def test_a_threshold_is_changed_before_the_engine_reads_it():
    script = (
        "import sys; from benchmarks.threshold import _scale;"
        "assert 'numba' not in sys.modules; _scale('NEIGHBOURHOOD', 2, '');"
        "from svm_lit.engine.smo.decomposition import NEIGHBOURHOOD as n; print(n)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT)
    assert int(printed) == 2 * policy.NEIGHBOURHOOD
