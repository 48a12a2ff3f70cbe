"""Enter a clinician's marks, findings and calipers, and say what two graders' have in common."""

from dataclasses import dataclass, replace

from avviewer.photo.field import Field
from avviewer.vessels.change import Change
from avviewer.vessels.signs import Caliper, Finding, Grade, Mark, Sign, Signs
from avviewer.vessels.vessel_map import VesselMap

# Of the field's diameter. The first is about a large vein's width, and the second a quarter of a disc.
_SAME_PLACE, _SAME_FINDING = 1 / 100, 1 / 30


@dataclass(frozen=True)
class ToggleMark:
    """Set a mark, or take away the one that is there."""

    mark: Mark

    def change(self, vessels: VesselMap) -> Change:
        signs, sign = vessels.signs, self.mark.sign
        if there := mark_at(vessels, sign, self.mark.place):
            title, marks = f"remove a mark of {sign}", tuple(each for each in signs.marks if each != there)
        else:
            title, marks = f"mark {sign}", (*signs.marks, self.mark)
        return Change(title, signs=(signs, replace(signs, marks=marks)))


@dataclass(frozen=True)
class SetSought:
    """Say that the photo was searched for a sign, so that no mark means none."""

    sign: Sign
    sought: bool = True

    def change(self, vessels: VesselMap) -> Change:
        old = vessels.signs
        new = replace(old, sought=old.sought | {self.sign} if self.sought else old.sought - {self.sign})
        title = f"note that you have {'looked' if self.sought else 'not looked'} for {self.sign}"
        return Change(title, signs=None if new == old else (old, new))


@dataclass(frozen=True)
class SetFindings:
    grade: Grade | None
    findings: frozenset[Finding]

    def change(self, vessels: VesselMap) -> Change:
        new = replace(old := vessels.signs, grade=self.grade, findings=self.findings)
        return Change("enter the findings", signs=None if new == old else (old, new))


@dataclass(frozen=True)
class ToggleCaliper:
    caliper: Caliper

    def change(self, vessels: VesselMap) -> Change:
        old = vessels.signs
        others = tuple(each for each in old.calipers if each != self.caliper)
        title, calipers = (
            ("keep a caliper", (*others, self.caliper)) if others == old.calipers else ("remove a caliper", others)
        )
        return Change(title, signs=(old, replace(old, calipers=calipers)))


def mark_at(vessels: VesselMap, sign: Sign, place: complex, reach: float = _SAME_PLACE) -> Mark | None:
    """`reach` is a share of the field's diameter."""
    nearest = min(vessels.signs.of(sign), key=lambda mark: abs(mark.place - place), default=None)
    return nearest if nearest and abs(nearest.place - place) <= reach * Field(vessels.field_outline).diameter else None


def agreed_signs(*maps: VesselMap) -> Signs:
    """Of each sign, the marks that all who looked for it have set. Likewise the findings and the grade."""
    marks, sought = list[Mark](), {sign for each in maps for sign in each.signs.sought}
    for sign in Sign:
        first, *others = [each for each in maps if each.signs.count(sign) is not None] or maps[:1]
        own = first.signs.of(sign)
        marks += [mark for mark in own if all(mark_at(each, sign, mark.place, _SAME_FINDING) for each in others)]
        sought |= {sign} if others else set()
    forms = [each.signs for each in maps if each.signs.grade or each.signs.findings] or [maps[0].signs]
    grades = {each.grade for each in forms if each.grade}
    findings = forms[0].findings.intersection(*(each.findings for each in forms))
    grade = grades.pop() if len(grades) == 1 else None
    return Signs(tuple(marks), frozenset(sought), grade, findings, maps[0].signs.calipers)
