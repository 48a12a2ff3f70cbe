"""Remake the picture in docs/measures.md from the sample photo."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from avviewer.analysis.model import shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.assets import asset
from avviewer.measure.calibers.avr import measure_calibers
from avviewer.measure.calibers.knudtson import among_six_widest
from avviewer.measure.calibers.zone import Zone
from avviewer.photo.read import read_photo
from avviewer.vessels.segment import CLASSES

_COLORS = dict(zip(CLASSES, ("#c4161c", "#1a56c4"), strict=True))


def main() -> None:
    rgb = read_photo(asset("sample.jpg")).rgb
    vessels = Proposer(shipped_model())(rgb)
    calibers, disc, rings = measure_calibers(vessels), vessels.disc, Zone.B.rings
    figure = Figure((11, 4.4), layout="constrained")
    photo, *plots = figure.subplots(1, 3, width_ratios=(1.25, 1, 1))
    photo.imshow(rgb[..., 1], cmap="gray", vmin=30, vmax=160)
    for radius in Zone.B.radii(disc):
        photo.add_patch(Circle((disc.x, disc.y), radius, fill=False, color="white"))
    reach = 1.8 * disc.diameter
    photo.set(xlim=(max(disc.x - reach, 0), disc.x + reach), ylim=(disc.y + reach, disc.y - reach), title="Zone B")
    photo.set_axis_off()
    for plot, label, title in zip(plots, CLASSES, ("Arteries", "Veins"), strict=True):
        own = [each for each in calibers.counted if each.label is label]
        counts = among_six_widest(np.array([each.ring_widths for each in own]).T).T
        for vessel, counting in zip(own, counts, strict=True):
            line = vessel.course.points[vessel.used] * disc.diameter + (disc.x, disc.y)
            photo.plot(*line.T, color=_COLORS[label])
            photo.text(*line[-1], vessel.name, color="white", size=9, clip_on=True)
            widths = np.where(vessel.presence > 0, vessel.ring_widths, np.nan)
            plot.plot(rings - 0.5, widths, ":", color=_COLORS[label])
            plot.plot(rings - 0.5, np.where(counting, widths, np.nan), color=_COLORS[label], linewidth=2)
            start = counting.argmax()
            plot.text(rings[start] - 0.5, widths[start], vessel.name, size=9, ha="right", va="center")
        plot.set(title=title, xlim=(0.45, 1), xlabel="Disc diameters from the disc's margin", ylabel="Width in pixels")
    figure.savefig(Path(__file__).with_name("rings.jpg"), dpi=100)


if __name__ == "__main__":
    main()
