"""Where two graders' maps differ, and the map that results from choosing."""
