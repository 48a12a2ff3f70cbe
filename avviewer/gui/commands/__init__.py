"""What the menus' entries do."""
