"""The maps that the parts of this benchmark share."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from avviewer.analysis.model import shipped_model
from avviewer.analysis.propose import Proposer, map_from_labels
from avviewer.formats.data_set import Item
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.photo.read import read_photo
from avviewer.vessels.arrays import Bytes
from avviewer.vessels.vessel_map import VesselMap


class Proposal(NamedTuple):
    item: Item
    vessels: VesselMap


class Judged(NamedTuple):
    vessels: VesselMap  # as proposed
    experts: VesselMap


def propose(rgb: Bytes) -> VesselMap:
    return Proposer(shipped_model())(rgb)


def proposals_of(items: Iterable[Item]) -> list[Proposal]:
    return [Proposal(item, propose(read_photo(item.photo).rgb)) for item in items]


def beside_experts(proposal: Proposal) -> Judged:
    rgb = read_photo(proposal.item.photo).rgb
    return Judged(proposal.vessels, map_from_labels(rgb, proposal.item.read_labels(rgb.shape), proposal.item.disc))


def avr_of(vessels: VesselMap) -> float:
    ratio = measure_calibers(vessels).ratio
    return ratio.avr if ratio else np.nan
