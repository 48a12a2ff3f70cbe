"""A paragraph on how a cohort was measured, from what its rows say, for the methods of a paper."""

from collections import Counter
from importlib.metadata import version

from avviewer.measure.calibers.avr import METHOD_VERSION
from avviewer.measure.calibers.knudtson import LEAST_VESSELS, NEXT_NARROWER
from avviewer.measure.calibers.zone import RINGS, Zone
from avviewer.reports.summary import CohortSummary
from avviewer.vessels.modality import Modality

_KNUDTSON = (
    "Knudtson MD, Lee KE, Hubbard LD, Wong TY, Klein R, Klein BE. Revised formulas for summarizing retinal vessel"
    " diameters. Curr Eye Res. 2003;27(3):143–149."
)
_HUBBARD = (
    "Hubbard LD, Brothers RJ, King WN, et al. Methods for evaluation of retinal microvascular abnormalities associated"
    " with hypertension/sclerosis in the Atherosclerosis Risk in Communities Study. Ophthalmology."
    " 1999;106(12):2269–2280."
)
_BENNETT = (
    "Bennett AG, Rudnicka AR, Edgar DF. Improvements on Littmann's method of determining the size of retinal features"
    " by fundus photography. Graefes Arch Clin Exp Ophthalmol. 1994;232(6):361–367."
)
_ZABIHI = (
    "Zabihi SM, Delgir M, Pourreza HR. Retinal vessel segmentation using color image morphology and local binary"
    " patterns."
)
_SEGMENTERS = {
    "network": "a convolutional network",
    "matched-filter": "a matched filter",
    "lbp-mlp": "a perceptron on local binary patterns",
}
_STATES = {
    "new": "not reviewed",
    "in progress": "partly reviewed",
    "unsettled": "reviewed with questions left open",
    "checked": "checked for the AVR",
    "accepted": "accepted as a whole",
}


def methods(summary: CohortSummary, assumptions: list[str]) -> tuple[str, list[str]]:
    """The paragraph, and the papers that it cites by number. `assumptions` are sentences that no row tells."""
    cited: list[str] = []

    def cite(paper: str) -> str:
        cited.extend([] if paper in cited else [paper])
        return f"[{cited.index(paper) + 1}]"

    settings = summary.settings
    text = [f"Fundus photos were analyzed with AV Viewer {version('avviewer')}."]
    text.append(f"Of {photos(summary.photos)}, {summary.measured} gave an arteriolar-to-venular ratio (AVR).")
    if not summary.measured:
        return " ".join(text), cited
    if set(settings["modality"]) - {"", Modality.COLOR}:
        kinds = (f"{name or 'not known'} ({photos(count)})" for name, count in sorted(settings["modality"].items()))
        text.append(f"Their modality was {' or '.join(kinds)}.")
    for model, count in settings["model"].items():
        method, _, name = model.partition(" ")
        how = _SEGMENTERS.get(method, method) + (f" {cite(_ZABIHI)}" if method == "lbp-mlp" else "")
        origin = f"were found by {how} and labeled as artery or vein by the model {name}"
        text.append(f"In {photos(count)}, the vessels {origin if model else 'came from given or drawn label maps'}.")
    states = [f"{count} {_STATES.get(state or 'new', state)}" for state, count in sorted(settings["state"].items())]
    text.append(
        f"Review by a grader: {', '.join(states)}."
        if set(settings["state"]) - {"", "new"}
        else "No grader reviewed them in AV Viewer."
    )
    if overruled := settings["status"]["overruled"]:
        text.append(f"The program's refusal was overruled for {photos(overruled)}.")
    zones = " or ".join(_zone(Zone(zone)) + _some(settings["zone"], zone) for zone in sorted(settings["zone"]))
    text.append(
        f"Widths were measured on the photo itself, in {zones}. A width is the full width at half the vessel's depth"
        " in brightness, without the central reflex and the photo's blur, and so somewhat less than the blood column."
        " It was read from a network's outline of the vessel, at the scale of that width."
    )
    if Zone.B in settings["zone"]:
        text.append(f"Zone B is that of Hubbard et al. {cite(_HUBBARD)}.")
    needed = " or ".join(f"{Zone(zone).least_in_view:.0%} of zone {zone}" for zone in sorted(settings["zone"]))
    if current := settings["avr_method"][str(METHOD_VERSION)]:
        text.append(
            f"Each vessel had one mean width, without any bulge. On each of {RINGS} rings through the zone, the six"
            " widest arteries and the six widest veins were ranked, and each rank was averaged over the rings."
            f" Knudtson's formulas {cite(_KNUDTSON)} combined those means into the central retinal artery and"
            f" vein equivalents (CRAE and CRVE), and their ratio is the AVR (version {METHOD_VERSION} of the method)."
            f" An AVR needed {needed} in view, and {LEAST_VESSELS} vessels of each class. Unlike in Knudtson's method,"
            f" a fifth or sixth vessel that was missing was filled in at {NEXT_NARROWER:.0%} of the width of the one"
            " before it, a vessel that left the photo was carried on through the zone (at less than its width if it"
            " left before the zone), and where one side of the disc was out of view, CRAE and CRVE were raised by"
            " what that side usually adds."
        )
    if earlier := summary.measured - current:
        text.append(f"An earlier version of the method measured {photos(earlier)}, also after {cite(_KNUDTSON)}.")
    sources = [
        f"{source}{f' {cite(_BENNETT)}' if 'axial' in source else ''} ({photos(count)})"
        for source, count in settings["um_source"].items()
        if source
    ]
    if sources:
        scales = " to ".join(dict.fromkeys(f"{pick(summary.um_per_px):.3g}" for pick in (min, max)))
        text.append(f"A pixel was {scales} µm. Sources of that scale: {'; '.join(sources)}.")
        if any("axial" in source for source in settings["um_source"]):
            text.append("The correction for axial length holds for a telecentric camera.")
        if unscaled := settings["um_source"][""]:
            text.append(f"Without a scale, calibers are in pixels ({photos(unscaled)}).")
    else:
        text.append("Calibers are in pixels.")
    text += assumptions
    if summary.with_hubbard:
        text.append(f"CRAE and CRVE are also given by the formulas of Hubbard et al. {cite(_HUBBARD)}.")
    if compared := len(summary.values["avr_change_pct"]):
        text.append(
            "Each later photo of an eye was aligned by its vessels with that eye's first gradable photo of its"
            " modality, and the same stretches of vessel were compared, with a 90% range"
            f" ({compared} of {photos(summary.later_photos)})."
        )
    return " ".join(text), cited


def assumed_discs(own_um: set[float], camera_um: float | None) -> list[str]:
    own = " or ".join(f"{size:g}" for size in sorted(own_um))
    return [
        *([f"For estimates from a photo's own disc, its diameter was taken as {own} µm."] if own else []),
        *(
            [f"For estimates from a camera's mean disc, its diameter was taken as {camera_um:g} µm."]
            if camera_um
            else []
        ),
    ]


def photos(count: int) -> str:
    return "1 photo" if count == 1 else f"{count} photos"


def _zone(zone: Zone) -> str:
    inner, outer = (bound - 0.5 for bound in zone.bounds)
    return f"zone {zone}, {inner:g} to {outer:g} disc diameters from the disc's margin"


def _some(counts: Counter[str], value: str) -> str:
    return f" ({photos(counts[value])})" if len(counts) > 1 else ""
