"""Edits of what the AVR rests on, and the answers to questions about it."""
