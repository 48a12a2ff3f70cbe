"""Vessel widths, the AVR and the other measures."""
