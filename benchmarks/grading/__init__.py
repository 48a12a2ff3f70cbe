"""A simulated grader takes each proposal of a data set to the experts' map, and counts the actions."""
