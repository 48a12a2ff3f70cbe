"""What every part of the window builds with: the theme, actions, dialogs and marks on a photo."""
