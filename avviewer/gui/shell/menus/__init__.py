"""Every command of the window, with its key and its tooltip: one file for each menu."""
