"""The list of a study's photos, and the views of a cohort."""
