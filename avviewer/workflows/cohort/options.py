"""What `analyze` is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from avviewer.analysis.propose import Proposer
from avviewer.measure.calibers.zone import Zone
from avviewer.measure.scale import Scale


@dataclass(frozen=True)
class Options:
    out: Path
    proposer: Proposer
    labels: Path | None = None
    palette: str | None = None
    discs: Path | None = None
    zone: Zone = Zone.B
    scale: Scale = Scale()  # noqa: RUF009 - frozen
    cluster: str | None = None
    searched: Sequence[Path] = ()  # the folders that the photos were found in
    overrule: bool = False  # measure label maps that do not seem to fit their photos
    patients: Path | None = None
    overlays: bool = False
    camera_disc_um: float | None = None
