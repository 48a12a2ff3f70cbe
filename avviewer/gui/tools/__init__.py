"""Tools turn gestures on the photo into edits."""
