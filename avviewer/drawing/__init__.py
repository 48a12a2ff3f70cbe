"""Photos and their overlays as arrays, without Qt."""
