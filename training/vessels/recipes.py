"""The ways to train the vessel network."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """The learning rate rises, stays, and falls to zero at the last step."""

    start: str | None  # the released network to go on from, or None to start from scratch
    steps: int
    batches: int  # whose gradients make one step
    crops: int  # in a batch
    side: int  # of a crop, in pixels
    rates: tuple[float, float]  # Muon's and Adam's
    weight_decay: float
    foreign_share: float  # of the crops, which get another camera's colors and faults
    validations: int
    seed: int = 0


RECIPES = {
    "tuned": Recipe("unet-2", 1100, 3, 2, 416, (0.0018, 0.0005), 0, 0.7, validations=5),
    # For a GPU.
    "long": Recipe(None, 16000, 1, 32, 544, (0.011, 0.003), 0.04, 0.85, validations=6),
}
