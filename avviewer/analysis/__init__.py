"""One photo to its map and its row, with no study in sight, and what a model is."""
