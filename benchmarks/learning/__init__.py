"""On a camera that the base model never saw: what ten experts' maps teach, as learning goes on."""
