"""Mend a mask that joins two vessels or splits one. Lengths are pixels of the tracing grid."""

import cv2
import numpy as np

from avviewer.tracing.skeleton import Branch
from avviewer.vessels.arrays import Floats, Mask

_LEAST_SEAM_PX = 16
_WIDEST_SLIT_PX = 3
_LEAST_EVIDENCE_EACH_SIDE = 40  # logit summed along the centerline


def part_touching(mask: Mask, logit: Floats) -> Mask:
    """Open the seam between an artery and a vein that run side by side."""
    kernel = np.ones((3, 3), np.uint8)
    artery, vein = ((mask & side).view(np.uint8) for side in (logit > 0, logit <= 0))
    seam = cv2.dilate(artery, kernel) & cv2.dilate(vein, kernel) & mask
    count, seams, stats, _ = cv2.connectedComponentsWithStats(seam)
    parted = mask.copy()
    for index in range(1, count):
        left, top, width, height, _ = stats[index]
        length = np.hypot(width, height)
        if length < _LEAST_SEAM_PX:
            continue
        box = (slice(max(top - 10, 0), top + height + 10), slice(max(left - 10, 0), left + width + 10))
        own = seams[box] == index
        around = cv2.dilate(own.view(np.uint8), kernel, iterations=3).view(bool) & mask[box]
        low, high = np.percentile(logit[box][around], (20, 80))
        depth = cv2.distanceTransform(mask[box].astype(np.uint8), cv2.DIST_L2, 3)[own].max()
        # A seam across one vessel is as long as the vessel is wide, and its evidence is weak.
        if length > 3 * depth and min(-low, high) > 0.6:
            parted[box][own] = False
    return parted


def reflex_slits(mask: Mask, logit: Floats | None) -> Mask:
    """The narrow holes that a bright central reflex leaves: those with the same class on both sides."""
    _, holes, stats, _ = cv2.connectedComponentsWithStats((~mask).view(np.uint8), connectivity=4)
    slits = np.zeros_like(mask)
    diagonals = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT])
    for index in np.flatnonzero(stats[:, cv2.CC_STAT_AREA] < _WIDEST_SLIT_PX * diagonals):
        left, top, width, height, _ = stats[index]
        box = (slice(max(top - 3, 0), top + height + 3), slice(max(left - 3, 0), left + width + 3))
        own = (holes[box] == index) & ~mask[box]
        around = cv2.dilate(own.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool) & mask[box]
        if around.any() and (logit is None or abs(np.sign(logit[box][around]).mean()) > 0.7):
            slits[box] |= own
    return slits


def split_at_reversals(branches: list[Branch], logits: list[Floats]) -> list[Branch]:
    """Cut a branch that is clearly an artery up to some point and clearly a vein beyond it."""
    node = 1 + max((max(branch.nodes) for branch in branches), default=0)
    waiting, done = list(zip(branches, logits, strict=True)), []
    while waiting:
        branch, logit = waiting.pop()
        before = np.cumsum(logit)
        after = before[-1] - before
        gain = np.minimum(np.abs(before), np.abs(after)) * (before * after < 0)
        cut = int(gain.argmax())
        if gain[cut] < _LEAST_EVIDENCE_EACH_SIDE or not 4 < cut < len(logit) - 5:
            done.append(branch)
            continue
        for part, nodes in ((slice(cut + 1), [branch.nodes[0], node]), (slice(cut, None), [node, branch.nodes[1]])):
            waiting.append((Branch(branch.points[part], branch.radii[part], nodes), logit[part]))
        node += 1
    return done[::-1]
