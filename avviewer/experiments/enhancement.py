"""Zabihi et al., figures 1 to 3: their enhancement beside others."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from skimage.exposure import equalize_hist

from avviewer.experiments.contourlet import enhance_by_contourlet
from avviewer.experiments.report import Report
from avviewer.experiments.segmentation import fit_perceptron
from avviewer.experiments.setting import Setting, patient_folds, patients_note, require_patients
from avviewer.experiments.vessel_truth import MarkedFile, Rates, marked_files
from avviewer.formats.tables import Cell
from avviewer.jobs.progress import Progress, part
from avviewer.photo.contrast import blur_inside, shrink
from avviewer.photo.enhance import PAPER_FIELD_PX, enhancement_gain, stretch_colors
from avviewer.photo.field import Frame, frame_field
from avviewer.segmenters.lbp_mlp import LbpMlpRecipe, enhanced_green
from avviewer.vessels.arrays import Bytes, Floats

_FOLDS = 2
_PAPERS = "Multiscale morphology"


def _green(frame: Frame) -> Bytes:
    """Continued over the surround, so that no method is judged by the rim."""
    inside, green = shrink(frame.inside, 2), frame.rgb[..., 1]
    return np.where(inside, green, blur_inside(green[..., None].astype(np.float32), inside, 16)[..., 0]).astype(
        np.uint8
    )


def _equalized(frame: Frame) -> Bytes:
    return (255 * equalize_hist(_green(frame), mask=frame.inside)).astype(np.uint8)


def _clahe(frame: Frame) -> Bytes:
    return cv2.createCLAHE(2, (8, 8)).apply(_green(frame))


def _contourlet(frame: Frame) -> Bytes:
    green = _green(frame).astype(np.float32)
    # Diagonal differences hold little but noise. Rounding to whole values sets its floor.
    diagonal = np.diff(np.diff(green, axis=0), axis=1)[frame.inside[1:, 1:]] / 2
    noise = max(1.25 * float(np.abs(diagonal).mean()), 0.3)
    return np.rint(enhance_by_contourlet(green, noise)).clip(0, 255).astype(np.uint8)


METHODS: dict[str, Callable[[Frame], Bytes]] = {
    "None": _green,
    "Histogram equalization": _equalized,
    "CLAHE": _clahe,
    "Contourlet": _contourlet,
    _PAPERS: enhanced_green,
}


def enhancement(setting: Setting, out: Path, progress: Progress) -> Report:
    files = marked_files(setting, setting.data_set)
    if setting.training_set:
        folds = [(marked_files(setting, setting.training_set), files)]
        protocol = f"learned from {setting.training_set.resolve().name}"
    else:
        require_patients(patients := [file.patient for file in files], setting.data_set)
        splits = patient_folds(patients, _FOLDS, setting.seed)[: 1 if setting.quick else None]
        folds = [([files[at] for at in train], [files[at] for at in test]) for train, test in splits]
        protocol = f"was judged on patients that it had not learned from, in {len(folds)} of {_FOLDS} folds"
    contrasts = np.nanmean(setting.spread(_contrasts, files, part(progress, 0, 0.1)), 0)
    recipes = [LbpMlpRecipe(extended, method) for method in METHODS.values() for extended in (False, True)]
    effects = np.array(
        setting.spread(partial(_effect, folds=folds, seed=setting.seed), recipes, part(progress, 0.1, 1))
    )

    report = Report(out, f"Enhancement (Zabihi et al.), on {setting.data_set.resolve().name}")
    report.say(
        f"{patients_note([file.item for file in files])} Contrast is how much darker vessels are in green than the"
        f" background around them, and noise is that background's deviation. Each perceptron {protocol}."
    )
    for figure, values in (("contrast to noise", contrasts[:, 2]), ("Dice with the paper's recipe", effects[::2, 2])):
        report.find(
            f"The {figure} is {values[-1]:.3f} with multiscale morphology, and {values[0]:.3f} without enhancement."
            f" The best is {values.max():.3f} ({list(METHODS)[values.argmax()]})."
        )
    header = ["Enhancement", "Contrast", "Noise", "Contrast to noise"]
    header += [f"{figure}, {recipe}" for recipe in ("paper's recipe", "lbp-mlp") for figure in ("TPR", "FPR", "Dice")]
    table = np.hstack([contrasts, effects.reshape(len(METHODS), -1)]).tolist()
    rows: list[list[Cell]] = [[name, *row] for name, row in zip(METHODS, table, strict=True)]
    report.table("enhancement", "Contrast, and the effect on the perceptron", header, rows)
    _add_pictures(report, files[0])
    return report


def _contrasts(file: MarkedFile) -> Floats:
    """Contrast, noise and their ratio, for each method."""
    photo = file.load()
    frame = frame_field(photo.rgb, photo.field, PAPER_FIELD_PX)
    inside, share = shrink(frame.inside, 6), frame.cut(photo.vessel.view(np.uint8) * 255)
    vessel, background = inside & (share > 127), inside & (cv2.dilate(share, np.ones((5, 5), np.uint8)) == 0)
    figures = []
    for method in METHODS.values():
        gray = method(frame).astype(np.float32)
        detail = blur_inside(gray[..., None], background, 8)[..., 0] - gray
        contrast, noise = detail[vessel].mean(), detail[background].std()
        figures.append((contrast, noise, contrast / noise))
    return np.array(figures)


def _effect(recipe: LbpMlpRecipe, folds: list[tuple[list[MarkedFile], list[MarkedFile]]], seed: int) -> Floats:
    rates: list[Rates] = []
    for train, test in folds:
        perceptron = fit_perceptron(train, recipe, seed)
        rates += [each.rates(each.mask_of(perceptron(each.rgb, each.field))) for each in map(MarkedFile.load, test)]
    return np.mean(rates, 0)


def _add_pictures(report: Report, file: MarkedFile) -> None:
    photo = file.load()
    frame = frame_field(photo.rgb, photo.field, PAPER_FIELD_PX)
    versions = {"Original": frame.rgb, "Enhanced": stretch_colors(frame.rgb, enhancement_gain(frame.rgb, frame.inside))}
    channels = [
        {name: rgb} | {f"{name}, {color}": rgb[..., at] for at, color in enumerate(("red", "green", "blue"))}
        for name, rgb in versions.items()
    ]
    report.pictures("channels", "Multiscale morphology, in color and by channel (figures 1 and 2)", channels)
    greens = {name: method(frame) * frame.inside for name, method in METHODS.items()}
    middle = tuple(slice(side // 3, 2 * side // 3) for side in frame.inside.shape)
    close = {f"{name}, closer": green[middle] for name, green in greens.items()}
    report.pictures("methods", "The green channel under each method (figure 3)", [greens, close])
