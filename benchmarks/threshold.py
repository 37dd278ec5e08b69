"""Time svm_lit with one of the engine's routing thresholds halved and doubled.

Each value gets a process and a cache of compiled code of its own, since a compiled
loop keeps the value that it was built with.
"""

import argparse
import multiprocessing
import os
import timeit
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import joblib

from benchmarks.case import OURS, Case
from benchmarks.store import Store
from benchmarks.suites import SUITES
from svm_lit.engine import policy

FACTORS, TURNS = (1, 0.5, 2), 4

parser = argparse.ArgumentParser("benchmarks.threshold", description=__doc__)
parser.add_argument("name", help="a number in svm_lit.engine.policy")
parser.add_argument("cases", nargs="+", help="the whole names of benchmark cases")
parser.add_argument("--data", type=Path, help="the folder of .bz2 data files")
parser.add_argument("--rows", type=int, help="use at most this many training rows")
parser.add_argument("--call", default="fit", help="fit, or a method such as predict")


def _times(value: Any, factor: float) -> Any:
    if isinstance(value, tuple):
        return tuple(_times(part, factor) for part in value)
    return type(value)(value * factor)


def _scale(name: str, factor: float, cache: str) -> None:
    "Change the threshold, before any module has imported it."
    os.environ["NUMBA_CACHE_DIR"] = cache
    setattr(policy, name, _times(getattr(policy, name), factor))


def _seconds(case: Case, path: Path, call: str) -> float:
    from benchmarks.libraries import build  # which must not load Numba before `_scale`

    data = joblib.load(path).head(case.first_rows)
    model = build(OURS, case, len(data.y)).fit(data.X, data.y)
    given: Any = (data.X, data.y) if call == "fit" else (data.X[: case.predict_rows],)
    return min(timeit.repeat(partial(getattr(model, call), *given), number=1, repeat=3))


def main() -> None:
    options = parser.parse_args()
    known = {case.name: case for cases in reversed(SUITES.values()) for case in cases}
    if not isinstance(getattr(policy, options.name, None), int | float | tuple):
        parser.error(f"{options.name} is not a number in svm_lit.engine.policy")
    if unknown := set(options.cases) - known.keys():
        parser.error(f"no case is named {', '.join(sorted(unknown))}")
    with TemporaryDirectory() as scratch, ExitStack() as stack:
        store = Store(Path(scratch), options.data, options.rows)
        context = multiprocessing.get_context("spawn")
        pools = [
            stack.enter_context(
                ProcessPoolExecutor(
                    1, context, _scale, (options.name, factor, f"{scratch}/{factor}")
                )
            )
            for factor in FACTORS
        ]
        for case in map(known.__getitem__, options.cases):
            job = partial(_seconds, case, store.path(case.source), options.call)
            turns = [[p.submit(job).result() for p in pools] for _ in range(TURNS)]
            now, halved, doubled = map(min, zip(*turns, strict=True))
            print(
                f"{case.name}: {halved / now:.2f} halved, {doubled / now:.2f} doubled"
            )


if __name__ == "__main__":
    main()
