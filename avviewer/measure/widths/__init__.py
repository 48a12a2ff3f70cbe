"""A vessel's walls and the photo's blur."""
