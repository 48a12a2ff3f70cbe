"""Label maps into a study, and a study out as a data set."""
