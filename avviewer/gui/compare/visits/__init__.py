"""One patient's window, with the change of an eye between visits."""
