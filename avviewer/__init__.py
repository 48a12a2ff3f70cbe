"""AV Viewer: find, label and correct the arteries and veins in fundus photos."""
