"""What holds in a study whatever the job: which model proposes, what graders see, and which reading stands."""
