"""Failures that a user can understand and act on."""


class UserError(Exception):
    """Its message is fit to show: what happened, to which file, and what to do next."""


class CancelledError(Exception):
    """The user stopped a long job."""
