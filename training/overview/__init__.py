"""Training of the overview network, which finds the landmarks and tells what kind of picture it is."""
