"""The long comparison with LIBSVM: `python -m benchmarks.agreement`.

Both libraries fit the same random problems on one core, and benchmarks/trials.py
judges their multipliers. Where the two objectives differ, or either answer misses the
tolerance, chapter 3's solver finds the optimum. `--seed N` shows one problem in full.
Fits are bounded by a timer on processor time, so this needs Linux or macOS.
"""

import argparse
import json
import multiprocessing
import signal
import warnings
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from benchmarks import trials
from benchmarks.case import LIBSVM, OURS
from benchmarks.dual import Dual
from benchmarks.machine import describe
from benchmarks.native import Libsvm
from benchmarks.report import RESULTS
from benchmarks.trials import ESTIMATORS, KERNELS, Trial, Verdict
from svm_lit.problem import Problem, solve_exact
from svm_lit.support.arrays import Array

LARGE_EVERY = 21  # shares no factor with the numbers of estimators and kernels
CLOSE = 1e-3  # objectives agree if they differ by less than this share
MOST_EXACT = 500  # the most variables that chapter 3's solver is given
SOLVED, MISSED, WARNED = "solved", "missed the tolerance", "missed it and warned"
LATE, REFUSED, BROKEN = "out of time", "refused", "not finite, or not feasible"
RAISED = "solved at a raised ν"  # `NuSVC`, where the ν that was asked leaves no margin


def trial_of(seed: int) -> Trial:
    "Problem number `seed`. Every other run of twenty is extreme."
    sizes = (300, 3000) if seed % LARGE_EVERY == 0 else (4, 150)
    n = round(np.exp(np.random.default_rng([seed, 1]).uniform(*np.log(sizes))))
    extreme = seed // 20 % 2 == 1
    return trials.draw(seed, n, ESTIMATORS[seed % 5], KERNELS[seed % 4], extreme)


def seconds_allowed(rows: int) -> float:
    "The processor time that either library has for one fit."
    return 0.5 + rows / 1000


@dataclass(frozen=True)
class Answer:
    "A library's β, with a column per machine, or else the reason that it gave none."

    beta: Array | None
    note: str = ""
    raised: Array | None = None  # each machine's ν, if any is above the trial's


def ours(trial: Trial) -> Answer:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            model = trial.fit()
        except ValueError:
            return Answer(None, REFUSED)
    warned = any(issubclass(w.category, ConvergenceWarning) for w in caught)
    raised = trial.estimator == "NuSVC" and model.nu_ > model.nu
    beta = trials.coefficients(model, len(trial.y))
    return Answer(beta, WARNED * warned, model.state_.nu if raised else None)


def theirs(trial: Trial) -> Answer:
    "LIBSVM has no weights for rows, so it is given that many copies of each."
    given, n = dict(trial.parameters), len(trial.y)
    flags = f" -d {given.pop('degree')} -r {given.pop('coef0')}"
    flags += "".join(f" -w{k} {w}" for k, w in given.pop("class_weight", {}).items())
    peer, copies = Libsvm(trial.estimator, **given), np.arange(n).repeat(trial.weights)
    peer.options += flags
    y = trial.y[copies].astype(float)
    peer.fit(peer.convert(trial.X[copies], y), y)
    classes = peer.classes_ if trial.estimator.endswith("SVC") else None
    coef = peer.dual_coef_ if len(peer.support_) else np.zeros((1, 0))
    dual = Dual(peer.support_.astype(int), coef, peer.intercept_, classes)
    with np.errstate(invalid="ignore"):
        beta = np.add.reduceat(dual.beta(y), copies.searchsorted(np.arange(n)))
    return Answer(beta)


def _within_time(library: Callable[[Trial], Answer], trial: Trial) -> Answer:
    "Runs in the child process, which the timer's signal ends."
    signal.setitimer(signal.ITIMER_PROF, seconds_allowed(len(trial.y)))
    try:
        return library(trial)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


class Child:
    "A process that fits, and is replaced when a fit runs out of time."

    def __init__(self) -> None:
        self.pool = ProcessPoolExecutor(1, multiprocessing.get_context("fork"))

    def fit(self, library: Callable[[Trial], Answer], trial: Trial) -> Answer:
        try:
            return self.pool.submit(_within_time, library, trial).result()
        except BrokenProcessPool:
            self.pool.shutdown()
            self.pool = Child().pool
            return Answer(None, LATE)


def _claimed(trial: Trial, answer: Answer) -> list[Problem]:
    "The problem that each machine of the answer claims to solve."
    if answer.raised is None:
        return trials.duals(trial)
    return [
        trials.duals(replace(trial, parameters=trial.parameters | {"nu": nu}))[k]
        for k, nu in enumerate(answer.raised)
    ]


def assess(trial: Trial, answer: Answer) -> tuple[str, list[Verdict]]:
    "How a fit ended, and the verdict on each machine if there is a model to judge."
    if answer.beta is None:
        return answer.note, []
    if not np.isfinite(answer.beta).all():
        return BROKEN, []
    verdicts = [
        trials.judge(trial, problem, trials.multipliers(trial, problem, beta))
        for problem, beta in zip(_claimed(trial, answer), answer.beta.T, strict=True)
    ]
    if not all(v.infeasibility < 1e-7 for v in verdicts):
        return BROKEN, []
    allowed = 2 * trial.parameters["tol"]
    if all(v.violation <= allowed + v.rounding for v in verdicts):
        return SOLVED if answer.raised is None else RAISED, verdicts
    return answer.note or MISSED, verdicts


def optimum(trial: Trial) -> float | None:
    "Chapter 3's objective, if the problem is convex, small, and within its precision."
    problems, total = trials.duals(trial), 0.0
    largest = max(len(problem.y) for problem in problems)
    if trial.parameters["kernel"] == "sigmoid" or largest > MOST_EXACT:
        return None
    for problem in problems:
        try:
            solution = solve_exact(problem, trial.K.astype(float))
        except (ValueError, RuntimeError):
            return None
        verdict = trials.judge(trial, problem, solution.alpha)
        if not solution.converged or verdict.infeasibility > 1e-7:
            return None
        total += verdict.objective
    return total


def _compare(a: float, b: float, floor: float) -> int:
    "−1 if the objective a is clearly lower than b, +1 if clearly higher, and else 0."
    return int(np.sign(a - b)) * (abs(a - b) > CLOSE * max(abs(a), abs(b)) + floor)


def examine(seed: int, child: Child) -> dict[str, Any]:
    "The record of one problem."
    trial = trial_of(seed)
    if trial.form in ("precomputed", "callable"):
        _ = trial.K  # made here, so that it is not charged to the fit
    if (first := child.fit(ours, trial)).note == LATE:
        ours(trial)  # it may have been compiling; the next child inherits the result
        first = child.fit(ours, trial)
    answers = {OURS: first, LIBSVM: child.fit(theirs, replace(trial))}
    record: dict[str, Any] = {"seed": seed, "estimator": trial.estimator}
    record |= {"kernel": trial.parameters["kernel"], "rows": len(trial.y)}
    objectives, floor = {}, 0.0
    for name, answer in answers.items():
        status, verdicts = assess(trial, answer)
        record[name] = {"status": status}
        if verdicts and answer.beta is not None and answer.raised is None:
            objectives[name] = sum(v.objective for v in verdicts)
            record[name]["objective"] = objectives[name]
            record[name]["violation"] = max(v.violation for v in verdicts)
            for problem, beta, v in zip(
                trials.duals(trial), answer.beta.T, verdicts, strict=True
            ):  # a slope below 1e-8 counts as none, or an optimum of 0 has no equal
                mass = trials.multipliers(trial, problem, beta).sum()
                floor = max(floor, float(mass * (1e-8 + v.rounding)))
    if len(objectives) == 2:
        order = _compare(objectives[OURS], objectives[LIBSVM], floor)
        record["lower"] = ["neither", LIBSVM, OURS][order]
    solved = all(record[name]["status"] == SOLVED for name in answers)
    record["agree"] = solved and record["lower"] == "neither"
    record["disputed"] = not record["agree"] and record[OURS]["status"] != RAISED
    if record["disputed"] and (best := optimum(trial)) is not None:
        record["optimum"] = best
        for name, objective in objectives.items():
            record[name]["optimal"] = _compare(objective, best, floor) <= 0
    return record


def summarise(records: list[dict[str, Any]]) -> dict[str, Any]:
    "Counts over these records."
    disputed = [r for r in records if r["disputed"]]
    settled = [r for r in disputed if "optimum" in r]
    return {
        "problems": len(records),
        "agree": sum(r["agree"] for r in records),
        "disputed": len(disputed),
        "status": {
            name: Counter(r[name]["status"] for r in records) for name in (OURS, LIBSVM)
        },
        "lower objective": Counter(r["lower"] for r in disputed if "lower" in r),
        "settled": len(settled),
        "optimal": {
            name: sum(r[name].get("optimal", False) for r in settled)
            for name in (OURS, LIBSVM)
        },
    }


def report(records: list[dict[str, Any]]) -> dict[str, Any]:
    "The summary, whole and in parts, and every convex problem that went against us."
    parts = {
        name: [r for r in records if r["estimator"] == name] for name in ESTIMATORS
    }
    parts |= {name: [r for r in records if r["kernel"] == name] for name in KERNELS}
    parts["300 rows or more"] = [r for r in records if r["rows"] >= 300]
    against = [
        r
        for r in records
        if r[OURS]["status"] not in (SOLVED, RAISED)
        or not r[OURS].get("optimal", True)
        or (r.get("lower") == LIBSVM and r["kernel"] != "sigmoid")
    ]
    return {
        "machine": describe(),
        "all": summarise(records),
        "parts": {name: summarise(part) for name, part in parts.items()},
        "against": against,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=5040)
    parser.add_argument("--seed", type=int, nargs="+", help="show just these problems")
    parser.add_argument("--out", type=Path, default=RESULTS / "agreement.json")
    options = parser.parse_args()
    describe()  # loads LIBSVM, whose threads can then be limited too
    with threadpool_limits(1):
        theirs(trial_of(1))  # imports, so that no fit is charged for them
        child, seeds = Child(), options.seed or range(options.problems)
        records = [examine(seed, child) for seed in tqdm(seeds, disable=None)]
    if options.seed:
        print(json.dumps(records, indent=1))
        return
    options.out.parent.mkdir(parents=True, exist_ok=True)
    options.out.write_text(json.dumps(report(records), indent=1) + "\n")
    print(json.dumps(summarise(records), indent=1))


if __name__ == "__main__":
    main()
