"""How a long job reports, is stopped, and spreads over processes."""
