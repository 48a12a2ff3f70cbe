"""An edit, recorded as what it changed, so that undo and reopening need not make it again."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from avviewer.vessels.disc import Disc
from avviewer.vessels.landmarks import Fovea, Landmark, Side
from avviewer.vessels.segment import Segment
from avviewer.vessels.signs import Signs
from avviewer.vessels.vessel_map import Tie, VesselMap

MOVE_EDGES = "move the edges"  # the title of a change by the edge control


@dataclass(frozen=True)
class Change:
    """A segment only in `before` is removed, and one only in `after` is added."""

    title: str
    before: tuple[Segment, ...] = ()
    after: tuple[Segment, ...] = ()
    discs: tuple[Disc | None, Disc | None] | None = None  # before and after
    flaws: tuple[str, str] | None = None
    foveas: tuple[Fovea | None, Fovea | None] | None = None
    sides: tuple[Side | None, Side | None] | None = None
    judged: tuple[frozenset[Landmark], frozenset[Landmark]] | None = None
    signs: tuple[Signs, Signs] | None = None
    ties: tuple[tuple[Tie, ...], tuple[Tie, ...]] | None = None

    @classmethod
    def replacing(cls, title: str, vessels: VesselMap, segments: Iterable[Segment]) -> "Change":
        """The change that puts `segments` in place of their namesakes, leaving out what is equal."""
        after = tuple(segment for segment in segments if vessels.segments.get(segment.id) != segment)
        before = tuple(vessels.segments[segment.id] for segment in after if segment.id in vessels.segments)
        return cls(title, before, after)

    @classmethod
    def between(cls, title: str, old: VesselMap, new: VesselMap) -> "Change":
        before, after = (
            # `in` tries identity first, which settles nearly all of them without comparing fields.
            tuple(segment for key, segment in own.segments.items() if segment not in (other.segments.get(key),))
            for own, other in ((old, new), (new, old))
        )
        return cls(title, before, after)

    @property
    def empty(self) -> bool:
        facts = (self.discs, self.flaws, self.foveas, self.sides, self.judged, self.signs, self.ties)
        return not (self.before or self.after or any(facts))

    @cached_property
    def meant(self) -> tuple[Segment, ...]:
        """The segments that the grader judged or drew, without those that were only split or led through.

        Of a change that judges none, all.
        """
        return (*self.inverse()._newly_judged(), *self._newly_judged()) or (*self.before, *self.after)

    def _newly_judged(self) -> Iterator[Segment]:
        before = {each.id: each for each in self.before}
        for segment in (each for each in self.after if each.vouched):
            old = before.get(segment.id) or self.split_from(segment)
            if old is None or (old.label, old.provenance) != (segment.label, segment.provenance):
                yield segment

    def split_from(self, piece: Segment) -> Segment | None:
        """The segment that had this one's centerline before, as a whole or as a part of its own."""
        line = piece.shape.centerline
        marks = line[[0, len(line) // 2, -1], None]
        return next((each for each in self.before if (each.shape.centerline == marks).all(2).any(1).all()), None)

    def inverse(self) -> "Change":
        return Change(
            self.title,
            before=self.after,
            after=self.before,
            discs=self.discs and self.discs[::-1],
            flaws=self.flaws and self.flaws[::-1],
            foveas=self.foveas and self.foveas[::-1],
            sides=self.sides and self.sides[::-1],
            judged=self.judged and self.judged[::-1],
            signs=self.signs and self.signs[::-1],
            ties=self.ties and self.ties[::-1],
        )

    def applied_to(self, vessels: VesselMap) -> VesselMap:
        gone = {segment.id for segment in self.before} - {segment.id for segment in self.after}
        overruled, flaw = self.flaws or (vessels.overruled, vessels.flaw)
        return replace(
            vessels.updated(self.after, gone),
            disc=self.discs[1] if self.discs else vessels.disc,
            flaw=flaw,
            overruled=overruled,
            fovea=self.foveas[1] if self.foveas else vessels.fovea,
            side=self.sides[1] if self.sides else vessels.side,
            judged=self.judged[1] if self.judged else vessels.judged,
            signs=self.signs[1] if self.signs else vessels.signs,
            ties=self.ties[1] if self.ties else vessels.ties,
        )


def after_changes(vessels: VesselMap, changes: Iterable[Change]) -> VesselMap:
    for change in changes:
        vessels = change.applied_to(vessels)
    return vessels
