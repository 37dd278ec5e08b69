"""Kernel SVMs on the public data sets."""

from dataclasses import replace

from benchmarks.case import COMPRESSIONS, INTELEX, KERNEL_PEERS, SKLEARN, Case
from benchmarks.data import Source
from benchmarks.suites import files


def kernel_case(name: str, estimator: str, source: Source, **given: float) -> Case:
    "A Gaussian-kernel case beside every library that has the estimator."
    peers = KERNEL_PEERS[:2] if estimator == "OneClassSVM" else KERNEL_PEERS
    parameters = given | {"tol": 1e-3, "cache_size": 1000}
    return Case(name, estimator, parameters, source, peers, check="dual", limit=180)


A9A = kernel_case("a9a", "SVC", files.A9A, C=1, gamma=0.05)
LETTER = kernel_case("letter", "SVC", files.LETTER, C=16, gamma=4)
MNIST = kernel_case("mnist", "SVC", files.MNIST, C=10, gamma=0.02)

CLASSIFICATION = [
    kernel_case("svmguide1", "SVC", files.SVMGUIDE1, C=2, gamma=2),
    kernel_case("ijcnn1", "SVC", files.IJCNN1, C=32, gamma=2),
    A9A,
    kernel_case("w8a", "SVC", files.W8A, C=16, gamma=1 / 32),
    LETTER,
    kernel_case("usps", "SVC", files.USPS, C=10, gamma=1 / 128),
    replace(MNIST, must_finish=(SKLEARN, INTELEX)),
    kernel_case("news20", "SVC", files.NEWS20, C=10, gamma=1),
]

RELATIVES = [
    kernel_case("SVR cadata", "SVR", files.CADATA, C=10, gamma=1 / 8, epsilon=0.1),
    kernel_case("SVR cpusmall", "SVR", files.CPUSMALL, C=10, gamma=1 / 12, epsilon=0.1),
    kernel_case("SVR abalone", "SVR", files.ABALONE, C=10, gamma=1 / 8, epsilon=0.1),
    kernel_case("NuSVC ijcnn1", "NuSVC", files.IJCNN1, nu=0.1, gamma=2),
    kernel_case("NuSVR cpusmall", "NuSVR", files.CPUSMALL, C=1, nu=0.5, gamma=1 / 12),
    kernel_case("one-class ijcnn1", "OneClassSVM", files.IJCNN1, nu=0.1, gamma=2),
]

# intelex fits its sigmoids without cross-validation, which is less work.
PROBABILITY = [
    Case(
        case.name,
        "SVC",
        case.parameters | {"probability": True, "random_state": 0},
        case.source,
        methods=("predict_proba",),
        limit=180,
    )
    for case in (A9A, LETTER)
]

# The target: a twentieth of the vectors, within 0.3 points of the test score, in less
# time than ten fits.
COMPRESSION = [
    replace(case, peers=(), methods=tuple(COMPRESSIONS), check=None)
    for case in (A9A, kernel_case("flights", "SVC", files.FLIGHTS_LATE))
]
