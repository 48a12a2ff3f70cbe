"""Drawn vessels, whose right answers are known."""

from dataclasses import dataclass

import cv2
import numpy as np

from avviewer.editing.edges import ChooseOutline, Outlines
from avviewer.graph.trees import trees_of
from avviewer.vessels.disc import Disc
from avviewer.vessels.segment import Label, Segment, Shape
from avviewer.vessels.vessel_map import VesselMap

# The worked example of Knudtson's method.
ARTERIES = (100, 95, 85, 75, 70, 60)
VEINS = (140, 125, 105, 90, 80, 70)


def distance_to(size, start, end):
    """Each pixel's distance from the line between two (x, y) points."""
    y, x = np.ogrid[: size[0], : size[1]]
    along, offset = complex(*end) - complex(*start), x + 1j * y - complex(*start)
    return np.abs(offset - np.clip((offset / along).real, 0, 1) * along)


def star(widths, size=900, turn=0.0, blur=1.0, noise=0.0, reflex=0.0, seed=0):
    """A fundus with straight vessels from its disc, arteries and veins in turn: photo, label flags and disc."""
    middle, disc = np.array([size / 2, size / 2]), Disc(size / 2, size / 2, size / 4.5, vouched=True)
    darkness, flags = np.zeros((size, size)), np.zeros((size, size), np.uint8)
    for index, width in enumerate(widths):
        angle = turn + 2 * np.pi * index / len(widths)
        direction = np.array([np.cos(angle), np.sin(angle)])
        distance = distance_to(flags.shape, middle + 0.15 * size * direction, middle + 0.45 * size * direction)
        shine = 1 - reflex * np.exp(-0.5 * (distance / (0.12 * width)) ** 2)
        darkness += np.clip(width / 2 + 0.5 - distance, 0, 1) * shine * (0.25, 0.38)[index % 2]
        flags[distance < width / 2] = 1 + index % 2
    rgb = (1 - cv2.GaussianBlur(darkness, (0, 0), blur)[..., None] * (0.4, 1, 0.6)) * (210, 120, 60)
    rgb += np.random.default_rng(seed).normal(0, noise, rgb.shape)
    rgb[distance_to(flags.shape, middle, middle + 1e-6) > 0.49 * size] = 0
    return np.rint(rgb).clip(0, 255).astype(np.uint8), flags, disc


def radial(key, label, width, angle, radii=(60, 190), **facts):
    """A segment that runs straight away from the disc of `zone_map`, already measured."""
    along = np.arange(radii[0], radii[1] + 1, 2.0)
    line = (300 + along[:, None] * (np.cos(angle), np.sin(angle))).astype(np.float32)
    pixels = np.unique(np.rint(line).astype(np.int32) @ np.array([1, 600], np.int32))
    walls = np.tile(np.float32([-width / 2, width / 2]), (len(line), 1))
    return Segment(key, Shape(line, np.full(len(line), width, np.float32), pixels, walls), label, **facts)


def zone_map(arteries=ARTERIES, veins=VEINS, extra=()):
    """A map whose zone B spans the radii 100 to 150. Arteries get the first ids."""
    vessels = [(Label.ARTERY, width, 0.999) for width in arteries] + [(Label.VEIN, width, 0.001) for width in veins]
    segments = [
        radial(key, label, width, 0.45 * key, artery_probability=probability)
        for key, (label, width, probability) in enumerate(vessels)
    ]
    field = np.array([[0, 0], [599, 0], [599, 599], [0, 599]], float)
    return VesselMap((600, 600), field, {}, Disc(300, 300, 100), "drawn").with_segments([*segments, *extra])


def facts(vessels):
    """All of a map, in a form that compares by value."""
    return (vessels.disc, vessels.fovea, vessels.side, vessels.judged, vessels.quality, vessels.ties), {
        key: (
            *(each.label, each.provenance, each.artery_probability, each.excluded),
            *(each.pinned, each.counting, each.dismissed),
            *(each.shape.pixels.tolist(), each.shape.centerline.tobytes(), each.shape.walls.tobytes()),
        )
        for key, each in vessels.segments.items()
    }


def parent(vessels, segment):
    return trees_of(vessels).parents[segment.id]


@dataclass(frozen=True)
class SetEdges:
    """What the Edges tool does in two steps: work out a map's outlines, and choose one."""

    percent: int = 100
    segments: frozenset | None = None
    to_walls: bool = False

    def change(self, vessels):
        return ChooseOutline(Outlines(vessels, self.segments, self.to_walls), self.percent).change(vessels)
