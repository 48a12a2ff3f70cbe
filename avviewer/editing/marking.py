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


def agreed_signs(first: VesselMap, second: VesselMap) -> Signs:
    """Of a sign that both graders looked for, the marks that both set. Of any other, those of whoever looked."""
    marks, sought = list[Mark](), set(first.signs.sought | second.signs.sought)
    for sign in Sign:
        if first.signs.count(sign) is None or second.signs.count(sign) is None:
            marks += first.signs.of(sign) + second.signs.of(sign)
        else:
            marks += [each for each in first.signs.of(sign) if mark_at(second, sign, each.place, _SAME_FINDING)]
            sought.add(sign)
    # Likewise the findings. Two grades that differ leave none.
    forms = [each for each in (first.signs, second.signs) if each.grade or each.findings] or [first.signs]
    grades = {each.grade for each in forms if each.grade}
    grade, findings = grades.pop() if len(grades) == 1 else None, forms[0].findings & forms[-1].findings
    return Signs(tuple(marks), frozenset(sought), grade, findings, first.signs.calipers)
