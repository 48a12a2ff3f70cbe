"""What each job costs, beside a release that runs on the same inputs in the same run."""
