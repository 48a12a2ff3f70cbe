"""Ground truth in the layout that nnU-Net 2 trains on."""

import json
import shutil
from collections.abc import Mapping
from itertools import cycle, islice
from pathlib import Path

from avviewer.formats.label_maps import write_png
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.label_image import ARTERY, CROSSING, UNDECIDED, VEIN

FOLDER = "nnUNet_raw/Dataset001_ArteryVein"
_FOLDS = 5
# It leaves a label named "ignore" out of its loss, and wants that to be the highest.
_LABELS = {"background": 0, "artery": ARTERY, "vein": VEIN, "crossing": CROSSING, "ignore": UNDECIDED}


def write_case(folder: Path, stem: str, photo: Path, flags: Bytes) -> None:
    """`photo` is a PNG."""
    (folder / "imagesTr").mkdir(parents=True, exist_ok=True)
    shutil.copyfile(photo, folder / "imagesTr" / f"{stem}_0000.png")
    write_png(folder / "labelsTr" / f"{stem}.png", flags * (flags == UNDECIDED) | flags & CROSSING)


def write_description(folder: Path, patients: Mapping[str, str]) -> None:
    """`patients` has each case's patient. A case without one counts as a patient of its own."""
    about = {"channel_names": dict(enumerate("RGB")), "labels": _LABELS, "numTraining": len(patients)}
    (folder / "dataset.json").write_text(json.dumps(about | {"file_ending": ".png"}, indent=2))
    whose = {stem: (patient, "" if patient else stem) for stem, patient in patients.items()}
    fold = {patient: place % _FOLDS for place, patient in enumerate(dict.fromkeys(whose.values()))}
    # For a fold that is missing, nnU-Net would split the cases at random. So with few patients, folds come again.
    splits = [
        {
            "train": [stem for stem in whose if fold[whose[stem]] != number],
            "val": [stem for stem in whose if fold[whose[stem]] == number],
        }
        for number in islice(cycle(sorted(set(fold.values()))), _FOLDS)
    ]
    (folder / "splits_final.json").write_text(json.dumps(splits, indent=2))
