"""The window. Qt is imported here alone."""
