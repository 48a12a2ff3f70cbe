"""The study file, and the folders and tables that go in and out of it."""
