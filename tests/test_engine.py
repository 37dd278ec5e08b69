"""The engine on problems large enough to need working sets, judged from outside."""

import ast
import tracemalloc
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import svm
from sklearn.base import clone
from sklearn.datasets import make_blobs, make_classification
from sklearn.metrics.pairwise import pairwise_kernels

import svm_lit.engine
from svm_lit import SVC, OneClassSVM
from svm_lit.engine.gram import Gram, Kernel, Product, full_block
from svm_lit.engine.predict import Condorcet, Expansion
from svm_lit.engine.runtime import Workers
from svm_lit.engine.smo.batch import solve_batch
from svm_lit.engine.smo.decomposition import Settings, solve
from svm_lit.engine.smo.inner import inner_smo
from svm_lit.estimators.core.classifier import winners
from svm_lit.problem import certify, gradient
from svm_lit.soft_margin import soft_margin_problem
from svm_lit.svr import svr_problem


def data(n, d, classes=2, flip=0.03, seed=0):
    shape = dict(n_informative=min(d, 6), n_redundant=0, n_classes=classes)
    X, y = make_classification(n, d, flip_y=flip, random_state=seed, **shape)
    return X / X.std(), y


def true_violation(X, y, kernel, C, **settings):
    "Solve with the engine, and judge by scikit-learn's float64 kernel matrix."
    problem = soft_margin_problem(2.0 * y - 1, C)
    (solution,) = solve_batch([problem], Gram(X, kernel), Settings(**settings))
    parameters = dict(gamma=kernel.gamma, coef0=kernel.coef0, degree=kernel.degree)
    K = pairwise_kernels(
        X.astype(float), metric=kernel.kind, filter_params=True, **parameters
    )
    G = gradient(problem, K, solution.alpha)
    assert solution.converged
    assert abs(problem.y @ solution.alpha) < 1e-11 * solution.alpha.sum()
    return certify(problem, solution.alpha, G, 0, 0).violation


@pytest.mark.parametrize("C, tol", [(1, 1e-3), (1e4, 1e-3), (1, 1e-8), (1e4, 1e-8)])
@pytest.mark.parametrize("layout", ["float64", "float32", "sparse"])
def test_the_true_violation_is_within_twice_the_tolerance(C, tol, layout):
    X, y = data(2300, 10)
    X = sparse.csr_array(X * (abs(X) > 0.5)) if layout == "sparse" else X.astype(layout)
    assert true_violation(X, y, Kernel("rbf", 0.1), C, tol=tol) <= 2 * tol


@pytest.mark.parametrize(
    "kernel", [Kernel("linear"), Kernel("poly", 0.1, 1.0), Kernel("sigmoid", 0.05, -1)]
)
@pytest.mark.parametrize("shrinking", [True, False])
def test_every_kernel_is_certified(kernel, shrinking):
    assert true_violation(*data(2300, 10), kernel, 10, shrinking=shrinking) <= 2e-3


@pytest.mark.parametrize("cache_size", [0.001, 1, 200])
def test_any_size_of_cache_gives_a_certified_answer(cache_size):
    X, y = data(2300, 150)
    assert true_violation(X, y, Kernel("rbf", 0.01), 10, cache_size=cache_size) <= 2e-3


def test_more_free_variables_than_a_block_holds():
    X, y = data(3500, 10)
    assert true_violation(X, y, Kernel("rbf", 2.0), 10, cache_size=1) <= 2e-3


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("make, C", [(soft_margin_problem, 300), (svr_problem, 30)])
def test_sweeps_in_float32_end_with_a_true_certificate_and_objective(form, make, C):
    X, y = data(4200, 6, flip=0.2)
    targets = (2.0 * y - 1, C) if make is soft_margin_problem else (y + X[:, 0], C, 0.1)
    problem, gram = make(*targets), Gram(form(X), Kernel("rbf", 2.0))
    one, two = (solve_batch([problem], gram, Settings(n_jobs=k))[0] for k in (1, 2))
    assert np.count_nonzero((one.alpha > 0) & (one.alpha < C)) > 2200
    assert one.converged and np.array_equal(one.alpha, two.alpha)
    G = gradient(problem, pairwise_kernels(X, metric="rbf", gamma=2), one.alpha)
    true = certify(problem, one.alpha, G, 0, 2e-3)
    assert true.converged and one.objective == pytest.approx(true.objective, rel=2e-6)
    assert abs(problem.y @ one.alpha) < 1e-11 * one.alpha.sum()


@pytest.mark.parametrize("dtype, wild", [(np.float32, 1e37), (np.float64, 1e307)])
def test_huge_gradients_at_the_bounds_do_not_stall_the_inner_loop(dtype, wild):
    "Two free variables violate by 0.002. All the others press hard on their bounds."
    n = 200
    y, C, alpha = np.ones(n), np.ones(n), np.arange(n) % 3 // 2 * 1.0
    v = np.where(alpha > 0, wild, -wild)
    alpha[:2], v[:2] = 0.5, [0.001, -0.001]
    block, expected = (
        full_block(np.eye(n, dtype=dtype)),
        alpha + np.r_[v[:2], [0] * 198],
    )
    assert inner_smo(block, y, C, alpha, v, 1, 1e-6, 50) == (1, True)
    assert alpha == pytest.approx(expected, abs=1e-9)


def near_boundaries(label, X):
    "Rows at all distances from where `label` changes, down to rounding."
    a, b, rows = X[:150], X[150:300], []
    for _ in range(36):
        same = (label(middle := (a + b) / 2) == label(a))[:, None]
        a, b = np.where(same, middle, a), np.where(same, b, middle)
        rows.append(middle)
    return np.vstack([*rows, X[:3] * [[30], [1e9], [1e30]]])


@pytest.mark.parametrize(
    "d, form", [(6, np.asarray), (6, sparse.csr_array), (130, np.asarray)]
)
@pytest.mark.parametrize(
    "model, classes",
    [
        (SVC(C=100), 2),
        (SVC(probability=True, class_weight={0: 3}), 2),
        (SVC(C=100), 5),
        (SVC(break_ties=False), 5),
        (SVC(multiclass="ovr"), 4),
        (OneClassSVM(), 2),
    ],
    ids=repr,
)
def test_labels_from_float32_are_those_of_float64(model, classes, d, form, monkeypatch):
    X, y = data(400, d, classes)
    model = clone(model).fit(form(X), y)
    with monkeypatch.context() as patch:
        patch.setattr(Expansion, "rough", lambda *_: None)
        Z = form(near_boundaries(lambda rows: model.predict(form(rows)), X))
        expected = model.predict(Z)
    f, bound = model.state_.expansion.rough(Z)
    assert (abs(f - model.state_.expansion(Z)) <= bound[:, None]).all()
    assert np.array_equal(model.predict(Z), expected)
    monkeypatch.setattr(Expansion, "rough", lambda *_: (f, np.zeros(len(f))))
    assert (model.predict(Z) != expected).any()  # so the bound was needed


@pytest.mark.parametrize(
    "d, form", [(6, np.asarray), (6, sparse.csr_array), (130, np.asarray)]
)
@pytest.mark.parametrize(
    "model, classes",
    [
        (SVC(C=100), 3),
        (SVC(break_ties=False), 7),
        (SVC(class_weight={1: 0, 4: 0}), 6),
        (SVC(gamma=10), 4),  # so narrow that the biases decide
    ],
    ids=repr,
)
def test_guessed_labels_are_those_of_every_machine(
    model, classes, d, form, monkeypatch
):
    X, y = data(400, d, classes)
    model = clone(model).fit(form(X), y)

    def voted(rows):
        return winners(model.state_, model.state_.f(form(rows)), model.break_ties)

    Z = np.vstack([X, near_boundaries(voted, X)])
    monkeypatch.setattr(Condorcet, "_pays", lambda *_: True)
    settled = model.state_.condorcet(form(Z)) >= 0
    assert settled.any() and not settled.all()
    assert np.array_equal(model.predict(form(Z)), voted(Z))


def test_guessing_is_chosen_where_it_pays_and_copies_no_support_vectors():
    X, y = make_blobs(12_000, 300, centers=12, cluster_std=25, random_state=0)
    model = SVC(C=10).fit(X[:3000], y[:3000])
    state = model.state_
    assert state.condorcet(X[:400]) is None
    model.set_params(n_jobs=1).predict(X[:400])
    clone(model).fit(X[:3000], y[:3000]).predict(X)  # compiles what is still needed
    tracemalloc.start()
    settled = state.condorcet(X) >= 0
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert settled.mean() > 0.75 and kept < state.vectors.nbytes / 2


def test_repeated_rows_whose_rounding_errors_add_up():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6, 2)).repeat(600, axis=0)
    y = rng.uniform(size=len(X)) < np.repeat([0.1, 0.9] * 3, 600)
    assert true_violation(X, y, Kernel("rbf", 0.3), 3, tol=1e-4) <= 2e-4


@pytest.mark.parametrize(
    "n, d, classes", [(4000, 8, 2), (5000, 120, 3), (2400, 120, 8)]
)
def test_the_model_is_the_same_at_any_number_of_threads(n, d, classes):
    X, y = data(n, d, classes)
    one, *others = (SVC(n_jobs=k, cache_size=30).fit(X, y) for k in (1, 2, 5))
    for other in others:
        assert np.array_equal(other.dual_coef_, one.dual_coef_)
        assert np.array_equal(other.intercept_, one.intercept_)
        assert np.array_equal(*(m.decision_function(X[:900]) for m in (one, other)))


def test_a_large_fit_has_libsvms_objective():
    X, y = data(4000, 12)
    theirs = svm.SVC(C=10, gamma=0.1, tol=1e-5).fit(X, y)
    beta = theirs.dual_coef_[0]
    K = pairwise_kernels(theirs.support_vectors_, metric="rbf", gamma=0.1)
    objective = beta @ K @ beta / 2 - np.abs(beta).sum()
    assert SVC(C=10, gamma=0.1).fit(X, y).objective_ == pytest.approx(
        objective, rel=1e-5
    )


@pytest.mark.parametrize("wide", [False, True])
def test_memory_stays_within_two_copies_and_the_cache(wide):
    if wide:  # 1.6 TB if it were dense
        rng = np.random.default_rng(0)
        at = np.arange(20_000).repeat(12), 10 ** rng.uniform(0, 7, 240_000)
        X = sparse.csr_array((np.ones(240_000), (at[0], at[1].astype(int))))
        y, size = X[:, 1:4].sum(axis=1) > 1, 12 * X.nnz
    else:
        X, y = data(20_000, 120)
        size = X.nbytes
    SVC().fit(X[:3000], y[:3000])  # compiling is not the fit's memory
    tracemalloc.start()
    SVC(cache_size=40).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= 2 * size + (40 + 200) * 2**20


def test_verbose_shows_a_bar_with_the_violation(capsys):
    X, y = data(3000, 8)
    SVC().fit(X, y)
    assert capsys.readouterr() == ("", "")
    SVC(verbose=True).fit(X, y)
    last = capsys.readouterr().err.strip().split("\r")[-1]
    assert "100%" in last and float(last.split("violation")[1]) <= 1e-3


def test_the_linear_route_gives_the_kernel_engines_model():
    X, y = data(4000, 10)
    routed = SVC(kernel="linear").fit(X, y)
    plain = SVC(kernel="poly", degree=1, gamma=1).fit(X, y)
    assert routed.n_iter_ < plain.n_iter_ / 10  # Newton steps against SMO steps
    assert routed.objective_ == pytest.approx(plain.objective_, rel=1e-6)
    assert np.allclose(*(m.decision_function(X) for m in (routed, plain)), atol=0.02)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("wild", [99_999, -999_999_999, 9.97e36])
def test_wild_cells_leave_the_gaussian_kernel_exact_and_in_float32(form, wild):
    X = np.random.default_rng(0).normal(size=(400, 20))
    X[[0, 7, 9], [3, 3, 5]] = wild
    train, new, rows = X[:300], np.vstack([X[300:], X[:10] + 0.1]), np.arange(300)
    gram, kernel = Gram(form(train), Kernel("rbf", 0.05)), Kernel("rbf", 0.05)
    assert gram.single and not gram.source.distant
    with Workers(1) as workers:
        K = gram.block(rows, rows, workers)
    assert np.allclose(K, np.exp(-0.05 * cdist(train, train, "sqeuclidean")), 0, 1e-9)
    K = Expansion(kernel, form(train), np.eye(300))(form(new))
    assert np.allclose(K, np.exp(-0.05 * cdist(new, train, "sqeuclidean")), 0, 1e-9)


class BareGram:
    "The two operations and the facts about them, on a NumPy array, with no source."

    kernel, single = Kernel("precomputed"), False

    def __init__(self, K, cost):
        self._K, self.cost, self.n, self.rounding = K, cost, len(K), np.ones(len(K))

    def block(self, rows, cols, workers, dtype=float):
        return self._K[np.ix_(rows, cols)].astype(dtype)

    def lazy_block(self, rows, workers, dtype=float, in_place=False):
        return full_block(self.block(rows, rows, workers, dtype))

    def product(self, rows, cols, coef, workers, dtype=float):
        return self._K[np.ix_(rows, cols)] @ coef


@pytest.mark.parametrize("n, cost", [(100, 0.4), (900, 0.4), (2200, 0.4), (1200, 50)])
def test_the_solver_needs_only_blocks_and_products(n, cost):
    "Directly, by working sets in memory, without the matrix, and with a kernel cache."
    X, y = data(n, 6)
    problem, K = soft_margin_problem(2.0 * y - 1, 5), np.exp(-(cdist(X, X) ** 2) / 6)
    with Workers(1) as workers:
        alpha = solve(problem, BareGram(K, cost), Settings(cache_size=1), workers).alpha
    assert certify(problem, alpha, gradient(problem, K, alpha), 0, 2e-3).converged


def test_no_solver_asks_what_kind_of_source_it_has():
    hidden = {"source", "Formula", "Precomputed", "UserFunction", "Source"}
    solvers = set(Path(svm_lit.engine.__file__).parent.glob("*/*.py"))
    solvers -= {path for path in solvers if path.stem == "folds"}  # it defines a source
    assert len(solvers) > 15
    for path in solvers:
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        names = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        names |= {node.name for node in nodes if isinstance(node, ast.alias)}
        assert not names & hidden, path.name


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
@pytest.mark.parametrize("classes, rows", [(2, 1), (2, 50), (4, 1), (4, 50)])
def test_prediction_is_the_product_that_training_uses(
    kernel, classes, rows, monkeypatch
):
    X, y = data(200, 6, classes)
    model, gram, everyone = (
        SVC(kernel=kernel).fit(X, y),
        Gram(X, Kernel(kernel)),
        np.arange(200),
    )
    monkeypatch.setattr(Product, "add", lambda self, rows, out: out.fill(7.0))
    with Workers(1) as workers:
        assert (gram.product(everyone, everyone, np.ones(200), workers) == 7).all()
    assert (model.state_.expansion(X[:rows]) == 7).all()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(2))
def test_a_gradient_that_overflows_ends_the_fit(seed):
    X = np.random.default_rng(seed).normal(size=(5000, 4))
    model = SVC(C=1e308, kernel="sigmoid", max_iter=20_000)
    with suppress(ValueError):  # which says that the coefficients are not finite
        assert model.fit(X, X[:, 0] * X[:, 1] > 0).fit_status_ == 1
