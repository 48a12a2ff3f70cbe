"""One grader's worklist and work, and the upkeep of the study's photos."""
