"""The one way from a photo to its map and its row."""

from dataclasses import dataclass, replace

from avviewer.analysis.given_maps import trace_given_map
from avviewer.analysis.propose import Proposer
from avviewer.analysis.row import Row, measured_row, stated_row, with_eye_checked
from avviewer.formats.data_set import Item
from avviewer.formats.label_maps import Origin, Stamp
from avviewer.measure.calibers.avr import Calibers, measure_calibers
from avviewer.measure.calibers.zone import Zone
from avviewer.measure.scale import Scale
from avviewer.photo.read import Photo
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.label_image import flags_of
from avviewer.vessels.reading import State, truth_image
from avviewer.vessels.vessel_map import VesselMap


@dataclass(frozen=True, eq=False)
class AnalyzedPhoto:
    vessels: VesselMap
    stamp: Stamp  # to be saved with `flags`
    calibers: Calibers | None  # of `vessels`; None if the row was measured without their disc
    row: Row
    measured: tuple[VesselMap, Calibers]  # what the row was made from

    @property
    def flags(self) -> Bytes:
        if self.stamp.partial:
            return truth_image(self.vessels, State.IN_PROGRESS)
        return flags_of(self.vessels)


def analyze_photo(
    photo: Photo, item: Item, proposer: Proposer | None, zone: Zone, scale: Scale, disc_table: str = ""
) -> AnalyzedPhoto:
    """Measure the proposal for `item`'s photo, or without `proposer`, its label map.

    `disc_table` names the table that the discs come from. With one, no other disc is measured around.
    Raises NoFieldError for a picture without a retina, and UserError for a label map that cannot be used.
    """
    if proposer:
        vessels, stamp = proposer(photo.rgb, item.disc), Stamp(Origin.PROPOSAL)
    else:
        given = trace_given_map(item, photo.rgb)
        vessels, stamp = given.vessels, Stamp(given.origin, given.partial)
    stamp = stamp._replace(flaw=vessels.flaw, overruled=vessels.overruled)
    measured = replace(vessels, disc=item.disc) if disc_table else vessels
    calibers = measure_calibers(measured, zone)
    row = stated_row(photo.details)
    row |= measured_row(measured, calibers, replace(scale, spacing_um=photo.details.spacing_um))
    if disc_table and item.disc is None and row["status"] == "ok":
        row["reason"] = f"{disc_table} gives no disc for this photo."
    own_calibers = calibers if measured.disc == vessels.disc else None
    return AnalyzedPhoto(vessels, stamp, own_calibers, with_eye_checked(row), (measured, calibers))
