"""On a camera that the base model never saw: what ten experts' maps teach, and what each part of learning adds."""
