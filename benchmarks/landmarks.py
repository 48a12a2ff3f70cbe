"""Landmarks, refusals and the agreement of two shots of one eye, on photos that no network has learned from."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from avviewer.align.alignment import align
from avviewer.analysis.model import shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.formats.data_set import Item, read_data_set
from avviewer.photo.read import read_photo
from avviewer.vessels.arrays import Floats
from avviewer.vessels.vessel_map import VesselMap
from benchmarks import common
from benchmarks.common import interval, print_table
from training.public_data import SETS, landmarks_of, other_pictures, validation_items

Proposals = list[tuple[Item, VesselMap]]


def propose(path: Path) -> VesselMap:
    return Proposer(shipped_model())(read_photo(path).rgb)


def report_found(sets: dict[str, Proposals]) -> None:
    rows = []
    for name, proposals in sets.items():
        graded = [(item, vessels) for item, vessels in proposals if not vessels.flaw]
        sides = [vessels.side == item.details.eye for item, vessels in graded if item.details.eye]
        found = [sum(getattr(each, mark) is not None for _, each in graded) for mark in ("disc", "fovea", "side")]
        rows.append(
            [
                name,
                len(proposals),
                len(graded),
                *found,
                sum(sides) if sides else "–",
                ", ".join(sorted({str(each.modality) for _, each in graded})),
            ]
        )
    header = [
        "Set",
        "Photos",
        "Gradable",
        "With a disc",
        "With a fovea",
        "With a side",
        "With the table's side",
        "Modality",
    ]
    print_table("Landmarks of the gradable photos", header, rows)
    reasons = Counter(vessels.flaw for proposals in sets.values() for _, vessels in proposals if vessels.flaw)
    print_table("Refusals", ["Reason", "Photos"], reasons.most_common())


def report_discs(sets: dict[str, Proposals]) -> None:
    rows = []
    for name in ("ords", "drishti", "ravir"):
        errors = np.array(
            [100 * (each.disc.diameter / item.disc.diameter - 1) for item, each in sets[name] if each.disc]
        )
        title = f"{name}, against model-labelled discs" if SETS[name].infrared else name
        rows.append([title, len(errors), interval(abs(errors), 1, np.median), interval(errors, 1, np.median)])
    print_table("The disc's diameter", ["Set", "Discs", "Median error, %", "Median excess, %"], rows)


def report_foveas(idrid: Proposals, marks: dict[str, Floats]) -> None:
    offsets = [
        np.hypot(*(marks[item.photo.stem][0] - (each.fovea.x, each.fovea.y))) / (each.disc.diameter / 2)
        for item, each in idrid
        if each.fovea and each.disc
    ]
    print(f"idrid: fovea within a disc's radius on {sum(np.less(offsets, 1))} of {len(idrid)};", end=" ")
    print(f"median distance, in radii: {interval(offsets, 2, np.median)}")


def shared_labels(first: VesselMap, second: VesselMap) -> float | None:
    """The share of equal labels on the centerline that both shots show. None if they cannot be aligned."""
    if (alignment := align(first, second)) is None:
        return None
    keys = alignment.fixed.segments[alignment.matches.fixed], alignment.moving.segments[alignment.matches.moving]
    pairs = zip(*keys, strict=True)
    return float(np.mean([first.segments[one].label is second.segments[other].label for one, other in pairs]))


def report_repeats(name: str, proposals: Proposals) -> None:
    eyes = defaultdict(list)
    for item, vessels in proposals:
        if not vessels.flaw:
            eyes[item.details.patient, item.details.eye].append(vessels)
    shares = [shared_labels(shots[0], other) for shots in eyes.values() for other in shots[1:]]
    aligned = [share for share in shares if share is not None]
    print(f"{name}: two shots agree on {interval(aligned)} of the centerline; {len(aligned)} of {len(shares)} pairs")


def main() -> None:
    data = common.arguments(__doc__).data
    items = {
        name: validation_items(data, name) for name in ("mexico", "mexico-repeats", "idrid", "ords", "drishti", "ravir")
    }
    items["ridb"] = read_data_set(data / "ridb")
    sets = {name: [(item, propose(item.photo)) for item in own] for name, own in items.items()}
    report_found(sets)
    report_discs(sets)
    report_foveas(sets["idrid"], landmarks_of(data / "idrid"))
    for name in ("ridb", "mexico-repeats"):
        report_repeats(name, sets[name])
    others = [[path.name, propose(path).flaw or "not refused"] for path in other_pictures(data, validation=True)]
    print_table("Other pictures", ["Picture", "Verdict"], others)


if __name__ == "__main__":
    main()
