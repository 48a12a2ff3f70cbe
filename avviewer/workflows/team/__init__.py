"""Several graders: packets, adjudication and agreement."""
