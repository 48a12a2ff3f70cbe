"""Run the built app through each of its libraries once, so that one which lacks a part fails the build.

packaging/build.py runs this, and pytest does not.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import nibabel
from PIL import Image
from pydicom import uid

from avviewer.assets import asset
from avviewer.formats.label_maps import read_label_map
from avviewer.photo.read import read_photo
from tests.clinic import write_clinic
from tests.photo.forms import dicom, lossless_jpeg

_PATIENTS = 5  # the fewest that fine-tuning takes
_MOST_SECONDS = 900  # for one command, on a busy computer


def smoke_test(app: Path, window_check: Path) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def run(program: str | Path, *arguments: str) -> str:
            print("Trying", Path(program).name, *arguments, flush=True)
            # Without Python on the path.
            kept = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "VIRTUAL"))}
            done = subprocess.run(
                [app / program, *arguments],
                cwd=folder,
                env=kept | {"PATH": scratch, "TQDM_DISABLE": "1"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                timeout=_MOST_SECONDS,
                check=False,
            )
            if done.returncode or "Traceback" in done.stdout:
                raise SystemExit(f"The built app failed with status {done.returncode}:\n{done.stdout}")
            print(done.stdout, end="")
            return done.stdout

        rgb = cv2.resize(read_photo(asset("sample.jpg")).rgb, (600, 600), interpolation=cv2.INTER_AREA)
        (photos := folder / "photos").mkdir()
        # Only GDCM decodes this one. Two photos also take a worker process.
        (photos / "lossless.dcm").write_bytes(dicom(rgb, "RGB", uid.JPEGLosslessSV1, lossless_jpeg(rgb)))
        Image.fromarray(rgb[:, ::-1]).save(photos / "mirrored.tif", compression="tiff_lzw")
        (folder / "patients.csv").write_text("image,patient\nmirrored.tif,Müller\n", encoding="cp1252")
        run("avviewer", "analyze", "photos", "--out", "results", "--jobs", "1", "--patients", "patients.csv")
        run("avviewer", "export", "results/cohort.avstudy", "--out", "export", "--workbook", "--tables-only")
        # It finds the app's files only from the app's folder.
        copy = Path(shutil.copy(window_check, app))
        try:
            run(copy, "results/cohort.avstudy", scratch)
        finally:
            copy.unlink()
        flags = read_label_map(folder / "results/labels/lossless.png", rgb.shape)
        write_clinic(folder / "clinic", rgb, flags, _PATIENTS)
        verdict = run("avviewer", "train", "clinic", "--adapt-network", "--minutes", "0.1", "--out", "clinic.avmodel")
        if "that it had not seen" not in verdict:
            raise SystemExit("Learning made no model, so PyTorch has not been tried.")
        (folder / "nifti").mkdir()
        nibabel.save(nibabel.Nifti1Image(flags.T, None), folder / "nifti/lossless.nii.gz")
        run("avviewer", "analyze", "photos/lossless.dcm", "--labels", "nifti", "--out", "from-nifti")
        run("avviewer", "report", "results/cohort.avstudy", "--patient", "Müller", "--out", "report.dcm")


if __name__ == "__main__":
    smoke_test(*map(Path, sys.argv[1:]))
