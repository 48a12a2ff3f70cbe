"""The papers' ways from a photo to a vessel mask."""
