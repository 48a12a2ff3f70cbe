"""What the studies of earlier releases need beyond their tables' conversion, since it takes their photos."""
