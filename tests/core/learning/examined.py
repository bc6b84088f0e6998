import numpy as np

from core.learning.evaluation.benchmark import Examination
from core.learning.evaluation.simple_predictors import ScanFacts


def facts(scores, prefix):
    return [ScanFacts(f"{prefix}{n}", int(score), 84, 14) for n, score in enumerate(scores)]


def exam(scores, outputs, *, fold="1", trained_on="detection", tested_on="detection"):
    training, outputs = facts([1, 2, 2, 2, 4], "training "), [np.atleast_1d(own) for own in outputs]
    return Examination("ct", trained_on, tested_on, fold, training, facts(scores, f"{fold}-"), outputs)
