"""Where a study stands with learning: what is still needed, what was left out, and how the corrections have gone."""

from typing import NamedTuple

from avviewer.classify.gate import Trial
from avviewer.study.study import Study
from avviewer.workflows.learning.learn import LEFT_OUT
from avviewer.workflows.learning.sources import study_material
from avviewer.workflows.learning.training import patients_lacking
from avviewer.workflows.learning.trials import evidence, running_trial
from avviewer.workflows.review.orders import by_training_value
from avviewer.workflows.review.worklist import Entry
from avviewer.workflows.rules.masking import Masking
from avviewer.workflows.rules.models import proposer_in_use

_MOST_SHOWN = 200  # finished photos in the plot
_MOST_ADVISED = 3


class PhotoEffort(NamedTuple):
    """What one finished photo took."""

    photo: str
    corrections: int
    model: str  # the name of the one that proposed it


class Prospects(NamedTuple):
    patients_lacking: int
    on_trial: str  # a model's name
    trial: Trial
    teach_most: list[Entry]
    left_out: list[str]
    efforts: list[PhotoEffort]  # the oldest first


def prospects(study: Study, entries: list[Entry]) -> Prospects:
    """`entries` are the grader's, and only what they show of a photo is told. Ask off the window's thread."""
    material, running = study_material(study, proposer_in_use(study)), running_trial(study)
    reasons, left_out = study.photo_facts.all(LEFT_OUT), {}
    used = {source.hash for source in material.sources}
    for entry in entries:
        photo = entry.photo
        reason = material.skipped.get(photo.hash) or reasons.get(photo.id, "")
        if entry.state.finished and not reason and photo.hash not in used:
            reason = f"{photo.path.name} was left out: it is ungradable."
        if entry.state.finished and reason:
            left_out[photo.hash] = reason.replace(photo.path.name, entry.name)
    refused = {entry.photo.hash for entry in entries if entry.photo.id in reasons}
    sources = [source for source in material.sources if source.hash not in refused]
    done = {source.hash for source in material.sources if source.finished}  # also by another grader
    open_ones = (each for each in by_training_value(entries) if not (each.state.finished or each.photo.hash in done))
    names = {entry.key: entry.name for entry in entries}
    return Prospects(
        patients_lacking(sources),
        running.candidate if running else "",
        evidence(study) if running else Trial({}),
        [each for each in open_ones if each.summary and not each.summary.flawed][:_MOST_ADVISED],
        Masking.of(study).findings(left_out),
        [
            PhotoEffort(names[key], edits, proposer.rpartition(" ")[2])
            for key, edits, proposer in study.readings.corrections(study.grader, _MOST_SHOWN)
            if key in names
        ],
    )
