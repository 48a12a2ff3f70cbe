"""A simulated grader corrects each proposal of a data set, by what a person would see of it."""
