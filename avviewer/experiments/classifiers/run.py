"""Every classifier on every feature set, under shuffled folds and under folds by patient."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from avviewer.experiments.classifiers.contestants import CLASSIFIERS, FEATURE_SETS
from avviewer.experiments.classifiers.samples import take_samples
from avviewer.experiments.setting import Setting, patient_folds, patient_of, require_patients
from avviewer.formats.data_set import Item, read_data_set
from avviewer.jobs.progress import Progress, part
from avviewer.vessels.arrays import Floats, Ints, Mask
from avviewer.vessels.errors import UserError

SHUFFLED, BY_PATIENT = "Shuffled folds", "Folds by patient"
_SEGMENTS, _QUICK_SEGMENTS = 240, 40
_FOLDS, _QUICK_FOLDS = 10, 2


@dataclass(frozen=True, eq=False)
class Scores:
    """Each (classifiers, feature sets)."""

    rates: Floats  # percent
    aucs: Floats


@dataclass(frozen=True, eq=False)
class ContestResults:
    items: list[Item]
    segments: int
    is_artery: Mask
    folds: int
    scores: dict[str, Scores]  # by protocol


def run_classifiers(setting: Setting, progress: Progress) -> ContestResults:
    items = setting.chosen([item for item in read_data_set(setting.data_set) if item.labels])
    if not items:
        raise UserError(f"{setting.data_set} has no artery and vein labels. This experiment needs its maps in av/.")
    require_patients(map(patient_of, items), setting.data_set)
    segments, most = (_QUICK_SEGMENTS, _QUICK_FOLDS) if setting.quick else (_SEGMENTS, _FOLDS)
    take = partial(take_samples, segments=max(segments // len(items), 2), seed=setting.seed)
    taken = {
        item: own for item, own in zip(items, setting.spread(take, items, part(progress, 0, 0.1)), strict=True) if own
    }
    patients = [patient_of(item) for item, own in taken.items() for _ in own.is_artery]
    is_artery = np.array([label for own in taken.values() for label in own.is_artery], bool)
    for name, label in (("arteries", True), ("veins", False)):
        if len(set(np.array(patients)[is_artery == label])) < 2:
            raise UserError(f"The maps in {setting.data_set} show {name} in fewer than two patients.")
    require_patients(patients, setting.data_set)
    protocols = {
        SHUFFLED: list(StratifiedKFold(most, shuffle=True, random_state=setting.seed).split(is_artery, is_artery)),
        BY_PATIENT: patient_folds(patients, most, setting.seed),
    }
    inputs = {name: np.vstack([own.inputs[name] for own in taken.values()]) for name, _ in FEATURE_SETS.values()}
    tasks = [
        (name, inputs[source], folds) for folds in protocols.values() for name, (source, _) in FEATURE_SETS.items()
    ]
    done = setting.spread(
        partial(_cross_validate, is_artery=is_artery, seed=setting.seed), tasks, part(progress, 0.1, 1)
    )
    tables = np.reshape(done, (len(protocols), len(FEATURE_SETS), len(CLASSIFIERS), 2)).transpose(0, 3, 2, 1)
    scores = {protocol: Scores(*table) for protocol, table in zip(protocols, tables, strict=True)}
    return ContestResults(list(taken), sum(len(set(own.segment)) for own in taken.values()), is_artery, most, scores)


def _cross_validate(task: tuple[str, Floats, list[tuple[Ints, Ints]]], is_artery: Mask, seed: int) -> Floats:
    """Each classifier's recognition rate and AUC on one feature set, over the answers of all folds together."""
    name, rows, folds = task
    leanings = np.zeros((len(CLASSIFIERS), len(rows)))
    warnings.filterwarnings("ignore", category=ConvergenceWarning)
    for train, test in folds:
        transform = make_pipeline(FEATURE_SETS[name][1](seed), StandardScaler())
        known, new = transform.fit_transform(rows[train]), transform.transform(rows[test])
        for leaning, make in zip(leanings, CLASSIFIERS.values(), strict=True):
            leaning[test] = _leaning(make(seed).fit(known, is_artery[train]), new)
    return np.array([(100 * np.mean((each > 0) == is_artery), roc_auc_score(is_artery, each)) for each in leanings])


def _leaning(classifier: Any, rows: Floats) -> Floats:
    """Above zero for an artery."""
    if hasattr(classifier, "predict_proba"):
        return classifier.predict_proba(rows)[:, 1] - 0.5
    if hasattr(classifier, "decision_function"):
        return classifier.decision_function(rows)
    return classifier.transform(rows).mean(1) - 0.5  # the share of the votes
