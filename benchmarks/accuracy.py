"""Labels against the experts', and their stability."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from avviewer.analysis.model import shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.formats.data_set import Item
from avviewer.formats.label_maps import write_png
from avviewer.photo.field import find_field, resize
from avviewer.photo.read import read_photo
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.disc import Disc
from avviewer.vessels.label_image import ARTERY, VEIN, flags_of
from benchmarks import common
from benchmarks.common import Group, interval, print_table
from benchmarks.scoring.maps import score_map

FIGURES = ("vessel_dice", "artery_dice", "vein_dice", "av_accuracy", "centerline_accuracy")
MENDS = ("swapped", "loose", "missed", "false")
TARGETS = ("av_accuracy", *MENDS, "crossings_found", "vessel_dice", "artery_dice", "vein_dice")
Change = Callable[[Bytes], Bytes]


def narrow_crop(item: Item, scratch: Path) -> Item:
    """A stand-in for a 30° camera: a round field of 4.5 disc diameters, as near to centered on the disc as fits."""
    rgb, stem, disc = read_photo(item.photo).rgb, item.photo.stem, item.disc
    field, radius = find_field(rgb), round(2.25 * disc.diameter)
    room = cv2.distanceTransform(np.pad(field.mask(rgb.shape), 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    rows, columns = np.nonzero(room > radius)
    nearest = np.hypot(columns - disc.x, rows - disc.y).argmin()
    left, top = int(columns[nearest]) - radius, int(rows[nearest]) - radius
    inside = cv2.circle(np.zeros((2 * radius, 2 * radius), np.uint8), (radius, radius), radius - 1, 1, -1)
    for kind in ("images", "av", "vessels", "fov"):
        whole = rgb if kind == "images" else read_photo(item.photo.parent.parent / kind / f"{stem}.png").rgb
        cut = whole[top : top + 2 * radius, left : left + 2 * radius, ::-1] * inside[..., None]
        write_png(scratch / "crops" / kind / f"{stem}.png", cut if kind in ("images", "av") else cut[..., 0])
    photo, labels = (scratch / "crops" / kind / f"{stem}.png" for kind in ("images", "av"))
    return replace(item, photo=photo, labels=labels, disc=Disc(disc.x - left, disc.y - top, disc.diameter))


def report_groups(groups: Sequence[Group]) -> None:
    rows, notes = [], []
    for group in groups:
        scores, verdicts, regained = [], [], []
        for item in group.items:
            rgb = read_photo(item.photo).rgb
            vessels, truth = group.propose(rgb), item.read_labels(rgb.shape).ravel()
            scores.append(score_map(item, vessels))
            for segment in vessels.segments.values():
                counts = np.bincount(truth[segment.shape.pixels], minlength=8)
                if abs(counts[ARTERY] - counts[VEIN]) > 0.3 * counts.sum():
                    wrong = (counts[ARTERY] > counts[VEIN]) != (segment.artery_probability > 0.5)
                    verdicts.append((segment.doubt, wrong))
            regained += [np.mean(truth[each.shape.pixels] > 0) > 0.25 for each in vessels.suggestions.values()]
        cells = [interval([row[name] for row in scores if name in row], 1 if name in MENDS else 3) for name in TARGETS]
        rows.append([group.title, len(group.items), *cells])
        doubts, wrong = np.array(verdicts).T
        bins = np.digitize(doubts, (0.02, 0.1, 0.25))
        pairs = [f"{doubts[bins == at].mean():.1%} → {wrong[bins == at].mean():.1%}" for at in np.unique(bins)]
        suggested = f"{len(regained) / len(scores):.0f}, {np.mean(regained):.0%}"
        worst = np.argsort([row["av_accuracy"] for row in scores])[:3]
        notes.append([group.title, ", ".join(pairs), suggested, ", ".join(group.items[at].photo.stem for at in worst)])
    print_table("Against the experts' maps", ["Photos", "Count", *TARGETS], rows)
    header = ["Photos", "Stated doubt → segments wrong", "Suggestions a photo, and those on a vessel", "Worst"]
    print_table("Doubts and suggestions", header, notes)


def rotated(picture: Bytes, degrees: float, interpolation: int) -> Bytes:
    middle = (np.array(picture.shape[1::-1]) - 1) / 2
    return cv2.warpAffine(
        picture, cv2.getRotationMatrix2D(middle, degrees, 1), picture.shape[1::-1], flags=interpolation
    )


def variants(rgb: Bytes) -> dict[str, tuple[Bytes, Change]]:
    """The same photo in other forms, each with the way to bring its labels back."""
    height, width = rgb.shape[:2]
    margin = (max(height, width) - min(height, width)) // 2 + 20
    padded = np.pad(rgb, ((margin, margin), (margin, margin), (0, 0)))
    return {
        "mirrored": (np.ascontiguousarray(rgb[:, ::-1]), np.fliplr),
        "rotated 90°": (np.ascontiguousarray(np.rot90(rgb)), lambda flags: np.rot90(flags, -1)),
        "rotated 25°": (
            rotated(padded, 25, cv2.INTER_CUBIC),
            lambda flags: rotated(flags, -25, cv2.INTER_NEAREST)[margin:-margin, margin:-margin],
        ),
        "as JPEG at quality 75": (
            cv2.imdecode(cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])[1], cv2.IMREAD_COLOR_RGB),
            lambda flags: flags,
        ),
        "at 60%": (
            resize(rgb, (round(0.6 * width), round(0.6 * height))),
            lambda flags: cv2.resize(flags, (width, height), interpolation=cv2.INTER_NEAREST_EXACT),
        ),
    }


def report_stability(group: Group) -> None:
    shares = defaultdict(list)
    for item in group.items:
        rgb = read_photo(item.photo).rgb
        flags = flags_of(group.propose(rgb))
        for name, (changed, back) in variants(rgb).items():
            other = back(flags_of(group.propose(changed)))
            shares[name].append(np.mean((flags == other)[(flags > 0) & (other > 0)]))
    title = f"Vessel pixels that keep their label; {group.title}: {len(group.items)} photos"
    print_table(title, list(shares), [[interval(values) for values in shares.values()]])


def report_papers(group: Group) -> None:
    rows = []
    for method in ("matched-filter", "lbp-mlp"):
        propose = Proposer(shipped_model(), method)
        own = [score_map(item, propose(read_photo(item.photo).rgb)) for item in group.items]
        rows.append([method, *(interval([row[name] for row in own]) for name in FIGURES)])
    print_table(f"The papers' methods; {group.title}: {len(group.items)} photos", ["Method", *FIGURES], rows)


def main() -> None:
    given = common.arguments(__doc__)
    report, hrf = common.report_group(given.data), common.validation_group(given.data, "hrf")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        crops = replace(
            hrf, title=f"{hrf.title}, narrow crops", items=[narrow_crop(each, scratch) for each in hrf.items]
        )
        gave = common.validation_group(given.data, "gave")
        others = [common.validation_group(given.data, name) for name in ("chase", "ravir")]
        report_groups([report, hrf, crops, gave, common.unseen_camera_group(given.data), *others])
        for group in (hrf, gave):
            report_stability(group)
        report_papers(report)


if __name__ == "__main__":
    main()
