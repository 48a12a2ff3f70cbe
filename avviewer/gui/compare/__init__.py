"""Two readings, two models' proposals, or a patient's photos, side by side."""
