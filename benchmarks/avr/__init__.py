"""Every target of the AVR: repeats, copies, the experts' maps, a review, and a field that is cut off."""
