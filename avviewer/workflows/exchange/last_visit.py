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
from avviewer.workflows.rules.visits import is_before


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
    if not any(is_before(each.photo.when, entry.photo.when) for each in others):
        return None
    follow_up = FollowUp(study, proposer, [*others, entry])
    series = next(own for own in follow_up.eyes().values() if entry in own)
    for earlier in reversed(series):
        when, now = earlier.photo.when, entry.photo.when
        other_visit = is_before(when, now) and (when.title != now.title or not now.title)
        if other_visit and not (visit := follow_up.visit(earlier.photo.id)).problem:
            return LastVisit(visit.title, follow_up.comparison(earlier.photo.id, entry.photo.id))
    return None
