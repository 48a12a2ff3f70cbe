"""The network that gives vessel, artery, vein and disc evidence."""
