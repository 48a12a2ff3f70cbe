"""Which segments are one vessel. Tracing, measuring, editing and follow-up all read this one graph."""
