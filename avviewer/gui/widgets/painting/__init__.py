"""What is painted over a photo."""
