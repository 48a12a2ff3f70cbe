"""The user's jobs on a study, which the window and the command line both call."""
