"""The reference that a study holds its AVRs against, and a clinic's own."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from avviewer.analysis.propose import Proposer
from avviewer.jobs.progress import Progress, counted
from avviewer.measure.calibers.avr import METHOD_VERSION, measure_calibers
from avviewer.measure.reference import MOST_BYTES, MeasuredEye, Reference, shipped_reference
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.modality import Modality
from avviewer.workflows.review.follow_up import FollowUp
from avviewer.workflows.review.worklist import Entry


def study_reference(study: Study) -> Reference:
    return Reference.from_text(own) if (own := study.settings.reference) else shipped_reference()


def make_reference(
    study: Study, proposer: Proposer, entries: Sequence[Entry], name: str, progress: Progress
) -> Reference:
    """From these photos as the grader has them. Those without an AVR by today's method are passed over."""
    found = defaultdict[Modality, list[MeasuredEye]](list)
    for entry in counted(entries, progress):
        review = FollowUp(study, proposer, [entry]).visit(entry.photo.id).review
        if review is None or not review.shows_measures or (vessels := review.vessels).earlier_widths:
            continue
        if vessels.modality and (ratio := measure_calibers(vessels).ratio):
            side = entry.photo.eye or vessels.side or ""
            found[vessels.modality].append(MeasuredEye(entry.patient or entry.photo.hash, side, ratio.avr))
    if len(found) > 1:
        raise UserError(f"These are {' and '.join(found)} photos, whose AVRs differ. Select photos of one kind.")
    modality, eyes = next(iter(found.items()), (Modality.COLOR, []))
    return Reference.of(name, modality, eyes)


def read_reference(path: Path) -> Reference:
    with path.open("rb") as file:
        reference = Reference.from_text(file.read(MOST_BYTES))
    if reference.method != METHOD_VERSION:
        raise UserError(
            f"{path.name} was measured by another version of the AVR's method. Make it again from its photos."
        )
    return reference
