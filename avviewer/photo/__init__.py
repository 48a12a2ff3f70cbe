"""Reading a photo, finding its field, enhancing it, and its texture."""
