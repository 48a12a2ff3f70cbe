"""The change of an eye since its last visit, for the report of one photo."""

from collections.abc import Iterable
from typing import NamedTuple

from avviewer.analysis.follow_up import Comparison
from avviewer.analysis.propose import Proposer
from avviewer.study.readings import FIRST
from avviewer.study.study import Study
from avviewer.workflows.review.follow_up import FollowUp
from avviewer.workflows.review.worklist import Entry
from avviewer.workflows.rules.grading import study_rules


class LastVisit(NamedTuple):
    title: str
    comparison: Comparison


def since_last_visit(study: Study, proposer: Proposer, entry: Entry, worklist: Iterable[Entry]) -> LastVisit | None:
    """Against the eye's latest photo of an earlier visit that can be measured, as this grader has both.

    None without one, and in a round that hides patients or measures.
    """
    rules = study_rules(study)
    if rules.coded or rules.unassisted or not entry.patient:
        return None
    others = [each for each in worklist if each.patient == entry.patient and each.key.round == FIRST]
    if all(each.photo.visit in ("", entry.photo.visit) for each in others) or not entry.photo.visit:
        return None
    follow_up = FollowUp(study, proposer, [*others, entry])
    series = next(own for own in follow_up.eyes().values() if entry in own)
    for earlier in reversed(series[: series.index(entry)]):
        if earlier.photo.visit != entry.photo.visit and not (visit := follow_up.visit(earlier.photo.id)).problem:
            return LastVisit(visit.title, follow_up.comparison(earlier.photo.id, entry.photo.id))
    return None
