"""A map's widths: the network's outline, at the scale that the walls give it.

Walls are true to scale but noisy, since they hang on a few pixels at each edge. The outline also goes by how dark a
vessel is and by its course, so it is steady, but it has the scale and the bias of the maps that it learned from.
The numbers were chosen on the tuning half of the visits, on the repeats and on spoiled copies (benchmarks.visits).
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from avviewer.measure.widths.sections import Sections
from avviewer.photo.evidence import Evidence
from avviewer.photo.sample import sample
from avviewer.vessels.arrays import Floats, Mask

# Walls that change by less than the first share over so many sections need no outline, as those of a drawn test
# picture do not. Those of the sharpest public photos change by more than the second.
_STEADY, _OVER_SECTIONS = (0.02, 0.035), 6
_ACROSS = np.linspace(-1, 1, 25, dtype=np.float32)  # the samples of the outline, in reaches
_REACH, _MARGIN_PX = 0.75, 2.3  # from the centerline: in widths, and in pixels of the network's frame to add
_DRAWN = (0.6, 1.15)  # of the walls' width. A map that is drawn wider would take in the neighbors' outlines
_LEAST_PEAK = 50  # of 255. A vessel that the network hardly sees has no outline, and goes by its walls
_LEAST_SECTIONS = 30  # of each class, to tell a scale
_OUTLIER = 0.2  # a section whose ratio of walls to outline, as a logarithm, is so far from the mean has half the weight
_OWN_WALLS = 0.2  # of a section's departure from its class's scale, that it keeps
_WIDE = 85  # the percentile of the veins' widths that stands for a wide vein
# The network outlines arteries thinner than veins. This is the usual logarithm of the ratio of their scales, and the
# share in which the photo's own replaces it, from a wide vein of 5 pixels, whose walls say nothing, to one of 8.
_USUAL_ARTERY_SCALE, _OWN_SCALE, _RESOLVED_PX = 0.06, (0, 0.9), (5, 8)
# The wall finder does not take off all of a real blur. For each hundredth that the blur's sigma, as a share of a wide
# vein, exceeds these, it reads the arteries or the veins a hundredth too wide.
_SHARP_FOR_ARTERIES, _SHARP_FOR_VEINS = 0.09, 0.13


def as_outlined(sections: Sections, walls: Floats, errors: Floats, blur_px: float, seen: Evidence) -> Floats:
    """The walls, moved apart or together. `errors` are those that the wall finder expects, as shares of the widths."""
    if seen.probability is None or seen.artery_logit is None:
        return walls
    between = walls[:, 1] - walls[:, 0]
    drawn = np.fmin(np.fmax(sections.widths, _DRAWN[0] * between), _DRAWN[1] * between)
    outline = _outline_widths(replace(sections, widths=drawn), seen.probability, seen)
    artery = expit(_read(seen.artery_logit, seen, sections.points))
    ratios = np.log(between / outline)
    of_arteries, of_veins = (np.isfinite(ratios) & own for own in (artery > 0.5, artery <= 0.5))
    if min(of_arteries.sum(), of_veins.sum()) < _LEAST_SECTIONS:
        return walls

    def scale(chosen: Mask, power: int) -> float:
        """The logarithm of walls over outline. No single blob rules it."""
        own, widths = ratios[chosen], outline[chosen]
        weights = np.minimum(widths, np.percentile(widths, 90)) ** power / errors[chosen]
        departures = (own - np.average(own, weights=weights)) / _OUTLIER
        return float(np.average(own, weights=weights / (1 + departures**2)))

    # The wide veins are least blurred, and set the scale. All vessels together tell how the arteries' differs.
    vein_scale, of_all_arteries, of_all_veins = scale(of_veins, 4), scale(of_arteries, 1), scale(of_veins, 1)
    wide_px = np.percentile(outline[of_veins], _WIDE) * np.exp(vein_scale)
    trust = np.interp(wide_px, _RESOLVED_PX, _OWN_SCALE)
    artery_scale = vein_scale + _mixed(_USUAL_ARTERY_SCALE, of_all_arteries - of_all_veins, trust)
    departures = (ratios - _mixed(of_all_veins, of_all_arteries, artery)).clip(-2 * _OUTLIER, 2 * _OUTLIER)
    widths = outline * np.exp(_mixed(vein_scale, artery_scale, artery) + _OWN_WALLS * departures)
    widths = np.where(np.isnan(outline), between, widths)
    softness = blur_px / wide_px
    widths /= np.exp(_mixed(max(softness - _SHARP_FOR_VEINS, 0), max(softness - _SHARP_FOR_ARTERIES, 0), artery))
    widths = _mixed(between, widths, np.interp(_unsteadiness(sections, walls), _STEADY, (0, 1)))
    return walls.mean(1, keepdims=True) + widths[:, None] * (-0.5, 0.5)


def _unsteadiness(sections: Sections, walls: Floats) -> float:
    """The median change of the logarithm of the width, along the wider half of the vessels."""
    logs, ahead = np.log(walls[:, 1] - walls[:, 0]), _OVER_SECTIONS
    wide = (logs[ahead:] >= np.nanmedian(logs)) & (sections.owners[ahead:] == sections.owners[:-ahead])
    changes = np.abs(logs[ahead:] - logs[:-ahead])[wide & np.isfinite(logs[:-ahead])]
    return float(np.median(changes)) if len(changes) else np.inf


def _outline_widths(sections: Sections, probability: Floats, seen: Evidence) -> Floats:
    """To a fraction of a pixel: the area under the probability across the vessel, over its peak. NaN without one."""
    reach = _REACH * sections.widths + _MARGIN_PX / seen.frame.scale
    across = (reach[:, None] * _ACROSS)[..., None] * sections.normals[:, None]
    profiles = _read(probability, seen, sections.points[:, None] + across)
    peaks = profiles.max(1).astype(float)
    areas = profiles.sum(1) * reach * (_ACROSS[1] - _ACROSS[0])
    return areas / np.where(peaks < _LEAST_PEAK, np.nan, peaks)


def _read(picture: Floats, seen: Evidence, points: Floats) -> Floats:
    """One of the evidence's pictures, at points of the photo."""
    zoom = picture.shape[1] / seen.frame.inside.shape[1]
    return sample(picture, (seen.frame.from_photo(points) + 0.5) * zoom - 0.5)


def _mixed(first: float | Floats, second: float | Floats, share: float | Floats) -> Floats:
    return first + np.multiply(share, second - first)
