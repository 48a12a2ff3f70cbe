"""Whether an eye gives the same numbers at another visit and camera, and whether they still mean something."""
