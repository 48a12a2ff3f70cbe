"""The classifiers' report: tables 1 and 2 and figures 7 to 10, beside the paper's."""

from pathlib import Path

import cv2
import numpy as np
from scipy.stats import rankdata

from avviewer.analysis.model import shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.experiments.classifiers import published
from avviewer.experiments.classifiers.contestants import CLASSIFIERS, FEATURE_SETS
from avviewer.experiments.classifiers.run import BY_PATIENT, SHUFFLED, ContestResults, Scores, run_classifiers
from avviewer.experiments.report import Report
from avviewer.experiments.setting import Setting, patients_note
from avviewer.formats.data_set import Item
from avviewer.formats.map_colors import colored
from avviewer.formats.tables import Cell
from avviewer.jobs.progress import Progress
from avviewer.photo.field import find_field, frame_field
from avviewer.photo.read import read_photo
from avviewer.reports.chart import COLORS, GRAY, Chart
from avviewer.vessels.arrays import Bytes, Floats
from avviewer.vessels.label_image import flags_of

_PAPER = "The paper"
_NAMES = list(FEATURE_SETS)
_LBP, _MULTISCALE = _NAMES.index("LBP"), _NAMES.index("MS-RI LBP")
_COMMITTEE = list(CLASSIFIERS).index("Random committee")


def classifiers(setting: Setting, out: Path, progress: Progress) -> Report:
    results = run_classifiers(setting, progress)
    scores = {_PAPER: Scores(np.array(published.RECOGNITION_RATES), np.array(published.AUCS)), **results.scores}
    report = Report(out, f"Artery or vein by LBP (Hatami and Goldbaum), on {setting.data_set.resolve().name}")
    report.say(
        f"{patients_note(results.items)} {len(results.is_artery):,} windows on {results.segments} segments of the label"
        f" maps; always guessing the commoner class scores {0.5 + abs(results.is_artery.mean() - 0.5):.1%}."
        f" Up to {results.folds} folds, seed {setting.seed}. The paper's labels of STARE are not public, so its figures"
        " come from other photos than these."
        + (" This is a quick run, whose figures mean little." if setting.quick else "")
    )
    report.say(
        "Shuffled folds put overlapping windows on both sides of a fold, so that a classifier can score by"
        " remembering a neighbor. Folds by patient show how it does on new eyes."
    )
    _state_findings(report, results)
    for protocol, own in scores.items():
        stem = protocol.lower().replace(" ", "-")
        _table(report, f"recognition-{stem}", f"Recognition rate, %: {protocol.lower()}", own.rates, 1)
        _table(report, f"auc-{stem}", f"Area under the ROC curve: {protocol.lower()}", own.aucs, 2)
    by_features = {protocol: own.rates for protocol, own in scores.items()}
    report.chart("feature-sets", _bars("Mean and deviation over the classifiers (figure 9)", by_features, _NAMES))
    by_classifier = {protocol: own.rates[:, : _MULTISCALE + 1].T for protocol, own in scores.items()}
    title = "Mean and deviation over the paper's nine feature sets (figure 10)"
    report.chart("classifiers", _bars(title, by_classifier, list(CLASSIFIERS)))
    report.pictures("example", "From a photo to labels (figures 7 and 8)", _example(results.items[0]))
    return report


def _state_findings(report: Report, results: ContestResults) -> None:
    for protocol, own in results.scores.items():
        means = own.rates.mean(0)
        rival = int(means[:_LBP].argmax())
        holds = "holds" if means[_MULTISCALE] > means[_LBP] > means[rival] else "does not hold"
        report.find(
            f"{protocol}: the order MS-RI LBP > LBP > the rest {holds}. They average {means[_MULTISCALE]:.1f}% and"
            f" {means[_LBP]:.1f}%, and the best of the rest, {_NAMES[rival]}, {means[rival]:.1f}%."
        )
    shuffled, new_eyes = (results.scores[protocol].rates for protocol in (SHUFFLED, BY_PATIENT))
    best = np.unravel_index(new_eyes.argmax(), new_eyes.shape)
    report.find(
        f"The paper's {published.RECOGNITION_RATES[_COMMITTEE][_MULTISCALE]}%, of a random committee on MS-RI LBP, is"
        f" {shuffled[_COMMITTEE, _MULTISCALE]:.1f}% here with shuffled folds, and"
        f" {new_eyes[_COMMITTEE, _MULTISCALE]:.1f}% on new eyes. The best on new eyes is {new_eyes.max():.1f}%:"
        f" {list(CLASSIFIERS)[best[0]]} with the features {_NAMES[best[1]]}."
    )


def _table(report: Report, name: str, title: str, values: Floats, digits: int) -> None:
    rows: list[list[Cell]] = [[classifier, *row] for classifier, row in zip(CLASSIFIERS, values.tolist(), strict=True)]
    rows += [["Average", *values.mean(0).tolist()], ["Rank", *rankdata(-values.mean(0), "min").astype(int).tolist()]]
    report.table(name, title, ["Classifier", *_NAMES[: values.shape[1]]], rows, digits)


def _bars(title: str, tables: dict[str, Floats], names: list[str]) -> Chart:
    chart = Chart(title, (1100, 460), (-1, len(names) + 1), (40, 100), lines_below=8)
    chart.label_axes(y="Recognition rate, %", names=names)
    chart.legend(colors := dict(zip(tables, (GRAY, COLORS[1], COLORS[0]), strict=False)), at_top=True)
    for place, (protocol, table) in enumerate(tables.items()):
        for column, (mean, deviation) in enumerate(zip(table.mean(0), table.std(0), strict=True)):
            middle = column + (place - 1) * 0.27
            chart.bar((middle - 0.135, middle + 0.135), mean, colors[protocol])
            chart.line((middle, middle), (mean - deviation, mean + deviation), "black")
    return chart


def _example(item: Item) -> list[dict[str, Bytes]]:
    rgb = read_photo(item.photo).rgb
    frame, vessels = frame_field(rgb, find_field(rgb), 600), Proposer(shipped_model(), "matched-filter")(rgb)
    flags = flags_of(vessels)
    lines = [np.rint(frame.from_photo(each.shape.centerline)).astype(np.int32) for each in vessels.segments.values()]
    mask = cv2.cvtColor(frame.cut((flags > 0).astype(np.uint8) * 110), cv2.COLOR_GRAY2RGB)
    pictures = {
        "Photo": frame.rgb,
        "Its label map": frame.cut(colored(item.read_labels(rgb.shape))),
        "Matched filter, with centerlines": cv2.polylines(mask, lines, False, (255, 255, 0)),
        "Labeled by the shipped ensemble": frame.cut(colored(flags)),
    }
    return [pictures]
