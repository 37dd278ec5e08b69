"""A dropped model frees its memory at once, without the garbage collector."""

import gc

import numpy as np
import pytest

import svm_lit


def our_objects():
    return sum(
        str(type(one).__module__).startswith("svm_lit.") for one in gc.get_objects()
    )


@pytest.mark.parametrize("name", [n for n in svm_lit.__all__ if n[0].isupper()])
def test_fit_and_predict_leave_no_reference_cycle(name):
    X = np.random.default_rng(0).normal(size=(3000, 8))
    y = np.digitize(X[:, 0], [-0.5, 0.5])

    def use():
        getattr(svm_lit, name)().fit(X[:200], y[:200]).predict(X)

    use()  # imports and compiles
    gc.collect()
    gc.disable()
    try:
        before = our_objects()
        use()
        assert our_objects() <= before
    finally:
        gc.enable()
