"""Hatami and Goldbaum's comparison of feature sets and classifiers."""
