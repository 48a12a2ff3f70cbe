"""Fine-tuning of the network. Torch is imported here alone."""
