"""The photo with its overlays."""
