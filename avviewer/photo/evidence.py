"""What a segmenter says of a photo."""

from dataclasses import dataclass
from typing import Protocol

from avviewer.photo.field import Field, Frame
from avviewer.vessels.arrays import Bytes, Floats
from avviewer.vessels.disc import Disc


@dataclass(frozen=True, eq=False)
class Evidence:
    """Pictures that cover `frame`, each at a resolution of its own."""

    frame: Frame
    vessel: Bytes  # a vessel where above 127
    artery_logit: Floats | None = None  # above zero for an artery, below for a vein
    disc: Disc | None = None
    probability: Bytes | None = None  # of a vessel, as the network gave it
    crossing_logit: Floats | None = None  # above zero where a vessel pixel is both an artery's and a vein's
    two_discs: bool = False


class Segmenter(Protocol):
    def __call__(self, rgb: Bytes, field: Field) -> Evidence: ...
