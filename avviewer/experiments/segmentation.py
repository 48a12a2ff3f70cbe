"""Zabihi et al., table I: each segmenter against the vessel masks."""

from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np

from avviewer.analysis.model import shipped_network
from avviewer.analysis.propose import shipped_lbp_mlp
from avviewer.experiments.report import Report
from avviewer.experiments.setting import Setting, patients_note
from avviewer.experiments.vessel_truth import Marked, MarkedFile, Rates, marked_files
from avviewer.formats.tables import Cell
from avviewer.jobs.progress import Progress, part
from avviewer.photo.enhance import PAPER_FIELD_PX
from avviewer.photo.field import Frame, frame_field
from avviewer.reports.chart import COLORS, Chart
from avviewer.segmenters import matched_filter
from avviewer.segmenters.lbp_mlp import PAPER_FPR, LbpMlpRecipe, LbpMlpSegmenter
from avviewer.vessels.arrays import Bytes, Floats, Mask

PUBLISHED = {
    "Published: Zabihi et al.": (0.7751, 0.0342),
    "Published: contourlet and MLP": (0.7223, 0.0289),
    "Published: second observer": (0.7761, 0.0275),
}
_PAPERS, _OURS, _PROBING, _GLOBAL = "lbp-mlp, the paper's recipe", "lbp-mlp", "matched-filter", "One global threshold"
_FPRS = np.linspace(0, 0.2, 101)
_MOST_FPR_SHOWN, _LEAST_TPR_SHOWN = 0.15, 0.3
_SHARES = np.arange(0.06, 0.2, 0.01)  # of the field, that a global threshold lets through
_PICTURE_PX = 500


@dataclass(frozen=True, eq=False)
class _Scored:
    rates: dict[str, Rates]
    curves: dict[str, Floats]  # the TPR at each of _FPRS
    thresholded: list[Rates]  # the matched filter's, at each of _SHARES
    pictures: dict[str, Bytes]


def segmentation(setting: Setting, out: Path, progress: Progress) -> Report:
    files = marked_files(setting, setting.data_set)
    recipes = {_PAPERS: LbpMlpRecipe(extended=False), _OURS: LbpMlpRecipe()}
    if setting.training_set:
        train = partial(fit_perceptron, marked_files(setting, setting.training_set), seed=setting.seed)
        perceptrons = setting.spread(train, list(recipes.values()), part(progress, 0, 0.4))
    else:
        perceptrons = [shipped_lbp_mlp(recipe.extended) for recipe in recipes.values()]
    score = partial(_score, perceptrons=dict(zip(recipes, perceptrons, strict=True)), pictured=files[0])
    scored = setting.spread(score, files, part(progress, 0.4 * bool(setting.training_set), 1))
    best = int(np.mean([each.thresholded for each in scored], 0)[:, 2].argmax())
    for each in scored:
        each.rates[_GLOBAL] = each.thresholded[best]
    names = dict.fromkeys(name for each in scored for name in each.rates)
    means = {
        name: Rates(*np.mean([each.rates[name] for each in scored if name in each.rates], 0).tolist()) for name in names
    }
    curves = {name: np.mean([each.curves[name] for each in scored], 0) for name in scored[0].curves}

    report = Report(out, f"Finding vessels (Zabihi et al.), on {setting.data_set.resolve().name}")
    trained_on = setting.training_set.resolve().name if setting.training_set else "DRIVE's training half"
    report.say(
        f"{patients_note([file.item for file in files])} Each figure is the mean over the photos, within the field."
        f" The perceptrons learned from {trained_on}, which also set their thresholds. The network learned from most of"
        " DRIVE's training half, HRF, STARE and CHASE_DB1, so its figures on those are too good."
        " The published rows are for DRIVE's test half."
    )
    for name in recipes:
        report.find(f"{name}: TPR {means[name].tpr:.3f} at FPR {means[name].fpr:.3f}. The paper has 0.775 at 0.034.")
    report.find(
        f"Probing gives the matched filter a Dice of {means[_PROBING].dice:.3f}. The best global threshold for these"
        f" very photos, which lets {_SHARES[best]:.0%} of the field through, gives {means[_GLOBAL].dice:.3f}."
    )
    at_paper = {name: float(np.interp(PAPER_FPR, _FPRS, curve)) for name, curve in curves.items()}
    rows: list[list[Cell]] = [[name, *rates, at_paper.get(name)] for name, rates in means.items()]
    rows += [[name, *rates, None, None] for name, rates in PUBLISHED.items()]
    report.table("segmentation", "Table I", ["Method", "TPR", "FPR", "Dice", f"TPR at FPR {PAPER_FPR}"], rows)
    rows = [
        [file.item.photo.name, name, *rates]
        for file, each in zip(files, scored, strict=True)
        for name, rates in each.rates.items()
    ]
    report.save_table("photos", ["Photo", "Method", "TPR", "FPR", "Dice"], rows)
    report.save_table("roc", ["FPR", *curves], np.column_stack([_FPRS, *curves.values()]).tolist())
    report.chart("roc", _draw_curves(curves, means))
    pictures = list(scored[0].pictures.items())
    report.pictures("example", "One photo (figure 6)", [dict(pictures[:3]), dict(pictures[3:])])
    return report


def fit_perceptron(files: list[MarkedFile], recipe: LbpMlpRecipe, seed: int) -> LbpMlpSegmenter:
    return LbpMlpSegmenter.fit(((each.rgb, each.vessel) for each in map(MarkedFile.load, files)), recipe, seed)


def _score(file: MarkedFile, perceptrons: dict[str, LbpMlpSegmenter], pictured: MarkedFile) -> _Scored:
    photo, masks, curves = file.load(), dict[str, Mask](), {}
    frame = frame_field(photo.rgb, photo.field, PAPER_FIELD_PX)
    for name, perceptron in perceptrons.items():
        score = perceptron.score(perceptron.recipe.features(frame))
        sweep = {at: perceptron.recipe.clean_up(score > at, frame) for at in np.arange(5, -4, -0.5)}
        masks[name] = _pasted(sweep[np.float64(0)], frame, photo)
        curves[name] = _curve([photo.rates(_pasted(mask, frame, photo)) for mask in sweep.values()])
    evidence = shipped_network()(photo.rgb, photo.field)
    masks["network"] = photo.mask_of(evidence)
    strength: Bytes = evidence.frame.paste(evidence.vessel, photo.rgb.shape)
    curves["network"] = _curve([photo.rates(strength > at) for at in (230, 210, 190, 160, 127, 100, 70, 40, 20, 8, 2)])
    frame, inside, response = matched_filter.respond(photo.rgb, photo.field)
    masks[_PROBING] = _pasted(matched_filter.probe(response, inside), frame, photo)

    def thresholded(share: float) -> Rates:
        return photo.rates(_pasted(inside & (response > np.quantile(response[inside], 1 - share)), frame, photo))

    rates = [thresholded(share) for share in _SHARES]
    curves[_GLOBAL] = _curve([*map(thresholded, (0.01, 0.025, 0.04)), *rates, *map(thresholded, (0.25, 0.35))])
    pictures: dict[str, Bytes] = {}
    if file == pictured:
        view = frame_field(photo.rgb, photo.field, _PICTURE_PX)
        shown = {"Its mask": photo.vessel, **masks}
        pictures = {"Photo": view.rgb} | {name: view.cut(mask.view(np.uint8) * 255) for name, mask in shown.items()}
    if file.second:
        masks["Second observer"] = file.second.read_labels(photo.rgb.shape) > 0
    return _Scored({name: photo.rates(mask) for name, mask in masks.items()}, curves, rates, pictures)


def _pasted(mask: Mask, frame: Frame, photo: Marked) -> Mask:
    return frame.paste(mask.view(np.uint8) * 255, photo.rgb.shape) > 127


def _curve(points: list[Rates]) -> Floats:
    return np.interp(_FPRS, [0, *(each.fpr for each in points), 1], [0, *(each.tpr for each in points), 1])


def _draw_curves(curves: dict[str, Floats], means: dict[str, Rates]) -> Chart:
    chart = Chart("ROC curves", (900, 500), (0, _MOST_FPR_SHOWN), (_LEAST_TPR_SHOWN, 1))
    chart.label_axes("False positive rate", "True positive rate")
    points = {name: (rates.tpr, rates.fpr) for name, rates in means.items()} | PUBLISHED
    chart.legend(colors := dict(zip(points, cycle(COLORS))))
    for name, (tpr, fpr) in points.items():
        chart.dot(fpr, tpr, colors[name])
    for name, curve in curves.items():
        shown = (_FPRS <= _MOST_FPR_SHOWN) & (curve >= _LEAST_TPR_SHOWN)
        chart.line(_FPRS[shown], curve[shown], colors[name])
    return chart
