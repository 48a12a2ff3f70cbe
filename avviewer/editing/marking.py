"""Mark nicking and focal narrowing, and say what two graders' marks have in common."""

from dataclasses import dataclass, replace

from avviewer.photo.field import Field
from avviewer.vessels.change import Change
from avviewer.vessels.signs import Mark, Sign, Signs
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
    return Signs(tuple(marks), frozenset(sought))
