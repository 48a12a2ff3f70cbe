"""Where a vessel seems to swell and to narrow again, as it does through a hemorrhage or beside another vessel."""

import numpy as np
from scipy.ndimage import binary_propagation, grey_opening

from avviewer.graph.courses import NEAREST, Course
from avviewer.vessels.arrays import Mask, running_median
from avviewer.vessels.segment import Concern

# Lengths are in disc diameters (benchmarks.visits).
_LONGEST = 0.7  # what is wider for longer than this is the vessel itself
# Times the width on both sides, at a bulge's widest and at its ends. Lesser bulges come and go between visits.
_PEAK, _ENDS = 1.6, 1.2
_SECTIONS = 5  # over which the widths are smoothed


def bulges(course: Course) -> Mask:
    """Of the course's points. There is none where a grader has said that the width is right."""
    found = np.zeros(len(course.radii), bool)
    at = np.flatnonzero((course.wall_widths_px > 0) & (course.radii >= NEAREST) & ~course.excluded)
    if len(at) < 3 * _SECTIONS:
        return found
    widths = running_median(course.wall_widths_px[at], _SECTIONS)
    span = round(_LONGEST / np.median(np.diff(course.along[at])).clip(1e-3))
    # A vessel may be wide toward the disc, but not toward its end.
    padded = np.concatenate([np.full(span, widths.max()), widths, np.full(span, np.percentile(widths, 25))])
    swelling = widths / grey_opening(padded, span)[span:-span]
    above_usual = widths > _ENDS * np.median(widths)  # which a stretch between two focal narrowings is not
    found[at] = binary_propagation((swelling > _PEAK) & above_usual, mask=swelling > _ENDS)
    return found & ~np.array([Concern.WIDTH_JUMPS in each.dismissed for each in course.segments])[course.owners]
