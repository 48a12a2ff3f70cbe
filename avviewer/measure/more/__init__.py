"""All measures besides the AVR."""
