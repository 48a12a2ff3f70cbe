"""Train the wall finder, which `measure.wall_finder` runs in NumPy.

Drawn vessels teach it true widths. Real ones teach it to read the same width on a photo and on a spoiled copy, and
their half-depth widths on sharp photos hold its scale. Matched shots of one eye added nothing on other eyes.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from avviewer.network.weights import Weights
from avviewer.vessels.arrays import Floats, Ints

STRIP_OFFSETS = np.linspace(-2.2, 2.2, 96, dtype=np.float32)  # in spans: wide enough to crop profiles from
STRETCH = 16  # sections in a row
_GROUP = 6  # stretches that are drawn from one lesson at a time
_LEARNING_RATE = 3e-3
_SCALE_JITTER, _SHIFT_JITTER, _BLUR_JITTER = 0.12, 0.05, 0.1  # SDs: of a log, in spans, of a log
# Some label maps draw a vessel at half its width, along one of its flanks: their share, scales, and shift in spans.
_POOR_MASKS, _POOR_SCALES, _POOR_SHIFT = 0.15, (0.5, 1.45), 0.3
_SURPRISE_WEIGHT = 0.02  # of the loss that teaches the expected error: small, so that it does not sway the widths
_ROBUST_FROM = 0.03  # a difference of log widths beyond this counts linearly


class Strips(NamedTuple):
    """One row for each section of each picture."""

    profiles: Floats  # (sections, colors, samples) at STRIP_OFFSETS
    span: Floats  # pixels
    blur: Floats  # pixels
    walls: Floats  # (sections, 2) in pixels: the true ones or those at half depth, or NaN


class Lesson(NamedTuple):
    """Stretches of vessel of one kind on one view with known walls, or on two views."""

    rows: Ints  # (stretches, views, STRETCH) into the strips
    weights: Floats  # (stretches, STRETCH): 0 where a section does not count


class Curriculum(NamedTuple):
    lessons: list[Lesson]
    groups: int  # in a batch
    weights: tuple[float, float, float]  # of the errors of a section, of a stretch's mean and of a group's mean


class WallNet(nn.Module):
    def __init__(self, samples: int, context_sigma: float) -> None:
        super().__init__()
        self.here, self.around = nn.Linear(samples + 1, 64), nn.Linear(samples + 1, 64)
        self.features = nn.Linear(128, 48)
        self.joined, self.hidden, self.wall = nn.Linear(96, 64), nn.Linear(64, 48), nn.Linear(48, 2)
        self.wall.bias.data = torch.tensor([-0.2, -3.0])
        steps = torch.arange(STRETCH)
        self._context = torch.softmax(-0.5 * ((steps[:, None] - steps) / context_sigma) ** 2, 1)

    def forward(self, profiles: Tensor, blur: Tensor) -> tuple[Tensor, Tensor]:
        """From (stretches, STRETCH, colors, samples): the distances to both walls in spans, and the width's error."""
        scaled = profiles - profiles.mean(-1, keepdim=True)
        scaled = scaled / (scaled.square().mean(-1, keepdim=True).sqrt() + 1e-3)
        sides = torch.stack([torch.cat([side.flatten(-2), blur[..., None]], -1) for side in (scaled.flip(-1), scaled)])
        seen = self.features(torch.cat([self.here(sides), self.around(self._context @ sides)], -1).relu_()).relu_()
        hidden = self.hidden(self.joined(torch.cat([seen, self._context @ seen], -1)).relu_()).relu_()
        reach, error = self.wall(hidden).exp().unbind(-1)
        return reach / 2, torch.hypot(*error)


def train_walls(
    strips: Strips,
    courses: list[Curriculum],
    offsets: Floats,
    context_sigma: float,
    steps: int,
    on_step: Callable[[int], None],
) -> Weights:
    """`offsets` are those of a profile's samples, in spans."""
    torch.manual_seed(0)
    random, net = np.random.default_rng(0), WallNet(strips.profiles.shape[1] * len(offsets), context_sigma)
    optimizer = torch.optim.AdamW(net.parameters(), _LEARNING_RATE, weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _LEARNING_RATE, total_steps=steps, pct_start=0.05)
    for step in range(steps):
        batches = [_draw(course, random) for course in courses]
        rows = np.concatenate([batch.rows.reshape(-1, STRETCH) for batch in batches])
        counts = [batch.rows.size // STRETCH for batch in batches]
        walls, errors = _read(net, strips, rows, torch.from_numpy(offsets))
        parts = zip(courses, batches, walls.split(counts), errors.split(counts), strict=True)
        optimizer.zero_grad()
        torch.stack([_loss(strips, *part) for part in parts]).sum().backward()
        nn.utils.clip_grad_norm_(net.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        on_step(step)
    return {name: value.numpy() for name, value in net.state_dict().items()}


def _draw(course: Curriculum, random: np.random.Generator) -> Lesson:
    groups = []
    for index in random.integers(len(course.lessons), size=course.groups):
        lesson = course.lessons[index]
        chosen = random.integers(len(lesson.rows), size=_GROUP)
        groups.append([part[chosen] for part in lesson])
    return Lesson(*(np.concatenate(parts) for parts in zip(*groups, strict=True)))


def _read(net: WallNet, strips: Strips, rows: Ints, offsets: Tensor) -> tuple[Tensor, Tensor]:
    """Walls in pixels, (stretches, STRETCH, 2), from profiles that are as ill-placed as a mask would leave them."""

    def jitter(spread: float) -> Tensor:
        level, slope, bend = torch.randn(3, len(rows), 1).clamp(-2.5, 2.5)
        along = torch.linspace(-1, 1, STRETCH)
        return spread * (level + 0.4 * slope * along + 0.3 * bend * torch.cos(4 * along))

    poor, scale, shift = torch.rand(3, len(rows), 1)
    poor = poor < _POOR_MASKS
    scale = (jitter(_SCALE_JITTER) + poor * torch.lerp(*torch.tensor(_POOR_SCALES).log(), scale)).exp()
    shift = jitter(_SHIFT_JITTER) + poor * _POOR_SHIFT * (2 * shift - 1)
    step = float(STRIP_OFFSETS[1] - STRIP_OFFSETS[0])
    places = offsets * (scale / step)[..., None] + ((shift - STRIP_OFFSETS[0]) / step)[..., None]
    places = places.clamp_(0, len(STRIP_OFFSETS) - 1.001)
    wide = torch.from_numpy(strips.profiles[rows])
    below = places.long()[:, :, None].expand(-1, -1, wide.shape[2], -1)
    profiles = torch.lerp(wide.gather(-1, below).float(), wide.gather(-1, below + 1).float(), places.frac()[:, :, None])
    span = torch.from_numpy(strips.span[rows])
    blur = (torch.from_numpy(strips.blur[rows]) / (span * scale)).log() + _BLUR_JITTER * torch.randn(len(rows), 1)
    reach, error = net(profiles, blur)
    return torch.stack([shift - reach[0] * scale, shift + reach[1] * scale], -1) * span[..., None], error


def _loss(strips: Strips, course: Curriculum, batch: Lesson, walls: Tensor, errors: Tensor) -> Tensor:
    walls, errors = walls.view(*batch.rows.shape, 2), errors.view(batch.rows.shape)
    widths, weights = (walls[..., 1] - walls[..., 0]).log(), torch.from_numpy(batch.weights)
    if batch.rows.shape[1] == 1:
        known = torch.from_numpy(strips.walls[batch.rows[:, 0]])
        known = known.where(weights[..., None] > 0, torch.tensor([-1.0, 1.0]))
        width = known[..., 1] - known[..., 0]
        misses, off_center = widths[:, 0] - width.log(), (walls[:, 0] - known).mean(-1) / width
    else:
        misses = widths[:, 1] - widths[:, 0]
        off_center = torch.zeros_like(misses)

    def mean_error(values: Tensor, size: int) -> Tensor:
        shares = weights.view(-1, size)
        means = (values.reshape(-1, size) * shares).sum(1) / (shares.sum(1) + 1e-6)
        each = functional.smooth_l1_loss(means, torch.zeros_like(means), reduction="none", beta=_ROBUST_FROM)
        return (each * shares.sum(1)).sum() / shares.sum()

    sizes = (1, STRETCH, STRETCH * _GROUP)
    loss = torch.stack([weight * mean_error(misses, size) for weight, size in zip(course.weights, sizes, strict=True)])
    expected = errors.square().sum(1).sqrt()
    surprise = ((misses.detach().abs() / expected + expected.log()) * weights).sum() / weights.sum()
    return loss.sum() + course.weights[0] * (mean_error(off_center, 1) + _SURPRISE_WEIGHT * surprise)
