"""What the window has open, and its work in the background."""
