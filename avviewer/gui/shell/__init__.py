"""The main window, its menus, and what surrounds the work."""
