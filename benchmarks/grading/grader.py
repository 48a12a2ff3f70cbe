"""One grader's work on one photo."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from avviewer.vessels.change import Change
from avviewer.vessels.errors import UserError
from avviewer.vessels.vessel_map import VesselMap
from benchmarks.grading.faults import Experts, Fault, Findings, Kind
from benchmarks.grading.moves import Moves

CENTERLINE_ACCURACY, CROSSINGS = 0.92, 0.9  # at which a grader is content
_SHORTEST = 0.4  # of a stretch; nobody mends less
_GAIN_OF_A_MEND = 2  # of a short fault's length; its ends, which pass as near enough, are mended too
_MOST_ACTIONS = 300


@dataclass
class Work:
    vessels: VesselMap
    findings: Findings
    actions: Counter[str] = field(default_factory=Counter)  # by tool, and "undo"
    for_stretches: int = 0  # of the actions
    changes: list[Change] = field(default_factory=list)  # those that were not undone


def grade(vessels: VesselMap, experts: Experts, moves: Moves, overlooks: Callable[[], bool] = bool) -> Work:
    """Mend the stretches, then the crossings, and then shorter faults if that can make the map good enough.

    `overlooks` is asked once for each fault.
    """
    work, given_up = Work(vessels, experts.judge(vessels)), list[Fault]()
    while work.actions.total() < _MOST_ACTIONS:
        wanted = (each for each in _to_mend(work.findings, experts) if not any(_same(each, old) for old in given_up))
        if (fault := next(wanted, None)) is None:
            break
        before, is_stretch = work.actions.total(), fault in work.findings.stretches
        if overlooks() or not _mend(fault, work, experts, moves):
            given_up.append(fault)
        work.for_stretches += (work.actions.total() - before) if is_stretch else 0
    return work


def _to_mend(findings: Findings, experts: Experts) -> list[Fault]:
    faults = list(findings.stretches)
    if findings.crossings_found < CROSSINGS:
        faults += [each for each in findings.faults if each.kind is Kind.CROSSING]
    short = [each for each in findings.faults if each.kind in (Kind.SWAPPED, Kind.MISSED)]
    short = [each for each in short if len(each.points) > _SHORTEST * experts.stretch_px]
    # Where the experts' line runs just beside a vessel, it counts as wrong, and no short mend makes up for that.
    lacking_px = (CENTERLINE_ACCURACY - findings.centerline_accuracy) * experts.centerline_px
    if 0 < lacking_px < _GAIN_OF_A_MEND * sum(len(each.points) for each in short):
        faults += short
    return faults


def _mend(fault: Fault, work: Work, experts: Experts, moves: Moves) -> bool:
    """A gesture that does not help is undone, and both count."""
    for move in moves.against(fault, work.vessels, work.findings):
        work.actions[move.tool] += 1
        try:
            change = move.edit.change(work.vessels)
        except UserError:
            continue
        if change.empty:
            continue
        vessels = change.applied_to(work.vessels)
        findings = experts.judge(vessels)
        if findings.burden < work.findings.burden - 0.2 * min(len(fault.points), experts.stretch_px):
            work.vessels, work.findings = vessels, findings
            work.changes.append(change)
            return True
        work.actions["undo"] += 1
    return False


def _same(fault: Fault, other: Fault) -> bool:
    near = np.hypot(*(fault.points.mean(0) - other.points.mean(0))) < 0.3 * len(other.points) ** 0.7 + 2
    return fault.kind is other.kind and bool(near)
