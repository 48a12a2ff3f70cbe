"""CRAE, CRVE and the AVR in a zone around the disc, and what is in doubt about them."""
