"""The files and folders that go in and out: tables, label maps and data sets."""
