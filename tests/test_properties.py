"""What must hold for every problem, tried on seeded random ones.

benchmarks/trials.py draws the problems, and judges answers in extended precision with
none of the library's own code.
"""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss

from benchmarks import trials
from benchmarks.trials import ESTIMATORS, KERNELS, draw
from svm_lit import SVC, NuSVC
from svm_lit.engine.smo import folds as held_out
from svm_lit.problem import solve_exact
from svm_lit.selection import smo
from svm_lit.support.data import blobs, clusters

# A degenerate draw may warn, and TIGHT can be below what rounding allows.
pytestmark = pytest.mark.filterwarnings("ignore:.*(no margin|in a tube|not converge)")
CONVEX = ["linear", "poly", "rbf"]
TIGHT = 1e-10


def seeded(examples):
    return settings(
        max_examples=examples, derandomize=True, database=None, deadline=None
    )


def problems(estimators=ESTIMATORS, kernels=CONVEX, extreme=(False,), most=40):
    choices = map(st.sampled_from, (estimators, kernels, extreme))
    return st.builds(draw, st.integers(0, 2**32), st.integers(4, most), *choices)


def machines(trial, model):
    "Each machine's problem and the model's multipliers for it."
    assume(trial.estimator != "NuSVC" or model.nu_ == model.nu)  # else another problem
    betas = trials.coefficients(model, len(trial.y)).T
    for problem, beta in zip(trials.duals(trial), betas, strict=True):
        yield problem, trials.multipliers(trial, problem, beta)


def outputs(trial, **changes):
    "The machines' values on the training rows, from a fit at a tight tolerance."
    model = trial.fit(tol=TIGHT, **changes)
    if trial.estimator == "NuSVC":  # with no margin, the boundary is arbitrary
        assume(model.nu_ == model.nu)
        assume(np.abs(model.state_.dual).max() < 1e3)
    if trial.estimator in ("NuSVC", "OneClassSVM"):
        assume(model.objective_.min() > 1e-3)
    if trial.estimator.endswith("SVC") and not changes.get("probability"):
        model.set_params(decision_function_shape="ovo")
    return getattr(model, "decision_function", model.predict)(trial.rows)


def same(a, b):
    assert_allclose(a, b, atol=1e-5 * max(np.abs(b).max(), 1))


def some_rows(trial, rows, weights):
    return replace(trial, X=trial.X[rows], y=trial.y[rows], weights=weights)


@seeded(150)
@given(problems(kernels=KERNELS, extreme=(False, True)))
@example(draw(1, 600, "SVC", "rbf"))  # one block in float32
@example(draw(2, 400, "NuSVC", "poly"))
@example(draw(3, 1100, "SVR", "rbf"))  # decomposition
def test_the_kkt_conditions_hold(trial):
    model = trial.fit()
    assert model.fit_status_ == 0
    for problem, alpha in machines(trial, model):
        verdict = trials.judge(trial, problem, alpha)
        assert verdict.infeasibility < 1e-9
        assert verdict.violation <= 2 * model.tol + verdict.rounding


def primal(trial, model, problem, beta, f):
    "The primal objective of a machine with the values f on its variables' rows."
    square, slack = beta @ trial.K.astype(float) @ beta / 2, -problem.p - problem.y * f
    if trial.estimator == "NuSVC":  # as the soft margin with C = 1/r that it equals
        stretch = np.abs(beta).sum() / problem.start.sum()
        return square + stretch * problem.C @ (1 + slack).clip(0) - np.abs(beta).sum()
    if trial.estimator == "NuSVR":
        square += model.epsilon_ * problem.start.sum()
        slack -= model.epsilon_
    if trial.estimator == "OneClassSVM":
        square -= model.offset_[0] * problem.start.sum()
    return square + problem.C @ slack.clip(0)


@seeded(80)
@given(problems())
def test_the_primal_of_the_predictions_meets_the_reported_dual(trial):
    model, values = trial.fit(tol=TIGHT), outputs(trial).reshape(len(trial.y), -1)
    if len(getattr(model, "classes_", ())) == 2:
        values = -values  # positive for the first class, as in any other pair
    betas = trials.coefficients(model, len(trial.y)).T
    for k, problem in enumerate(trials.duals(trial)):
        found = primal(trial, model, problem, betas[k], values[problem.rows, k])
        assert found == pytest.approx(-model.objective_[k], rel=1e-5, abs=1e-5)


@seeded(50)
@given(problems(most=25))
def test_the_engine_and_chapters_7_and_3_agree(trial):
    K = trial.K.astype(float)
    for problem, alpha in machines(trial, trial.fit(tol=TIGHT)):
        best = solve_exact(problem, K).objective
        found = trials.judge(trial, problem, alpha).objective
        assert found == pytest.approx(best, rel=1e-6, abs=1e-6)
        readable = smo(problem, K, tol=1e-4, max_iter=2000)
        assert best - 1e-6 <= readable.objective <= best + readable.gap + 1e-6


def with_probability(trial, probability):
    return {"probability": probability} if trial.estimator.endswith("SVC") else {}


@seeded(80)
@given(problems(), st.booleans())
def test_the_order_of_the_rows_changes_nothing(trial, probability):
    order = np.random.default_rng(0).permutation(len(trial.y))
    extra = with_probability(trial, probability)
    mixed = some_rows(trial, order, trial.weights[order])
    same(outputs(mixed, **extra), outputs(trial, **extra)[order])


@seeded(80)
@given(problems(), st.booleans())
@example(draw(1250, 4, "SVC", "linear"), True)  # scores that are 0 but for rounding
def test_weights_are_repeated_rows(trial, probability):
    copies = np.arange(len(trial.y)).repeat(2 * trial.weights)
    extra = with_probability(trial, probability)
    repeated = some_rows(trial, copies, np.ones(len(copies), int))
    weighted = replace(trial, weights=2 * trial.weights)
    same(outputs(repeated, **extra), outputs(weighted, **extra)[copies])


@seeded(60)
@given(problems(), st.booleans())
def test_dense_and_sparse_rows_give_one_model(trial, probability):
    extra = with_probability(trial, probability)
    dense, sparse = (replace(trial, form=form) for form in ("dense", "sparse"))
    same(outputs(sparse, **extra), outputs(dense, **extra))


@seeded(60)
@given(problems(["SVC", "NuSVC"]), st.permutations("abcd"), st.booleans())
def test_the_names_of_the_labels_change_nothing(trial, names, probability):
    outputs(trial)  # sets aside a ν with no margin
    names, codes = np.array(names), trial.y.astype(int)
    extra = {"tol": TIGHT, "probability": probability, "class_weight": None}
    first, second = trial.fit(**extra), replace(trial, y=names[codes]).fit(**extra)
    f, g = (model.decision_function(trial.rows) for model in (first, second))
    columns = second.classes_.searchsorted(names[: codes.max() + 1])
    if f.ndim == 1:
        same(g if columns[1] else -g, f)
    elif probability:
        same(np.exp(g[:, columns]), np.exp(f))
    else:
        assume(np.abs(outputs(trial, class_weight=None)).min() > 1e-6)  # a clear vote
        same(g[:, columns], f)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("grid", [False, True])
@pytest.mark.parametrize("model", [SVC(), SVC(C=np.inf, gamma=9), NuSVC(nu=0.6)])
def test_folds_on_a_block_equal_folds_solved_alone(monkeypatch, model, grid, classes):
    X, y = clusters(90, classes, noise=1.5)
    if grid:  # rows recur, and are held out in part
        X = X.round()
        y = (X[:, 0] // 2 % classes).astype(int)
    model = model.set_params(probability=True, tol=TIGHT, class_weight="balanced")
    expected = model.fit(X, y).predict_proba(X)
    monkeypatch.setattr(held_out, "MAX_SMALL_PROBLEM", 0)
    monkeypatch.setattr(held_out, "MAX_WORKING_SET", 0)
    assert_allclose(model.fit(X, y).predict_proba(X), expected, atol=1e-6)


@pytest.mark.parametrize("largest", [3, 1000])
def test_whole_weights_on_noise_give_no_false_confidence(largest):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1300, 10)), rng.integers(2, size=1300)
    model = SVC(C=10, probability=True)
    model.fit(X[:300], y[:300], rng.integers(1, largest + 1, 300))
    loss = log_loss(y[300:], model.predict_proba(X[300:]))
    assert loss == pytest.approx(np.log(2), abs=0.02)


@pytest.mark.parametrize("levels, rows", [(4, 400), (100, 400)])
def test_rows_that_recur_are_not_taken_for_copies(levels, rows):
    "Nothing but having seen a level tells its label, and most levels have been seen."
    level = np.random.default_rng(0).integers(levels, size=rows + 1000)
    X, y = np.eye(levels)[level], level % 2
    model = SVC(probability=True).fit(X[:rows], y[:rows])
    assert log_loss(y[rows:], model.predict_proba(X[rows:])) < 0.1


def test_the_seed_and_not_the_threads_decides_the_probabilities():
    X, y = blobs(600, distance=1)
    slopes = [
        SVC(probability=True, random_state=seed, n_jobs=n_jobs).fit(X, y).probA_
        for seed, n_jobs in [(0, 1), (0, 2), (1, 1)]
    ]
    assert_array_equal(slopes[0], slopes[1])
    assert slopes[0] != slopes[2]


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_nu_that_leaves_no_margin_claims_no_confidence(kernel):
    X, y = np.tile(blobs(100)[0], (2, 1)), np.repeat([0, 1], 100)  # at any ν
    with pytest.warns(UserWarning, match="no margin"):
        model = NuSVC(nu=0.1, kernel=kernel, probability=True).fit(X, y)
    assert_allclose(model.predict_proba(X), 0.5)


def test_the_judge_knows_a_tiny_case_by_hand():
    "Two points at 0 and 2 have α = ½ each, so W = ½; with α = ¼ the slopes cross by 1."
    rows, given = np.array([[0.0], [2.0]]), {"kernel": "linear", "C": 9.0}
    trial = trials.Trial("SVC", given, rows, np.array([0, 1]), np.ones(2, int))
    (problem,) = trials.duals(trial)
    best, short = (trials.judge(trial, problem, np.full(2, a)) for a in (0.5, 0.25))
    assert (best.objective, best.violation, best.infeasibility) == (-0.5, 0, 0)
    assert (short.objective, short.violation) == (-0.375, 1)
    assert trials.judge(trial, problem, np.array([1.0, 0])).infeasibility == 1


def test_the_comparison_with_libsvm_agrees_on_ordinary_problems():
    pytest.importorskip("libsvm")
    from benchmarks import agreement

    for seed in range(1, 16):
        trial = agreement.trial_of(seed)
        (status, ours), (_, theirs) = (
            agreement.assess(trial, library(trial))
            for library in (agreement.ours, agreement.theirs)
        )
        assert status == agreement.SOLVED
        if trial.parameters["kernel"] != "sigmoid":
            totals = [sum(v.objective for v in found) for found in (ours, theirs)]
            assert totals[0] == pytest.approx(totals[1], rel=1e-3, abs=1e-2)


def test_the_long_comparison_judges_a_raised_nu_where_it_was_solved():
    from benchmarks import agreement

    trial = agreement.trial_of(16)  # a linear NuSVC whose optimum is w = 0
    assert agreement.optimum(trial) == pytest.approx(0, abs=1e-12)
    answer = agreement.ours(trial)
    assert agreement.assess(trial, answer)[0] == agreement.RAISED
    as_asked = agreement.Answer(answer.beta)
    assert agreement.assess(trial, as_asked)[0] == agreement.MISSED
