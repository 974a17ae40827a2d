"""Getting samples from files or the simulator to a model, checked and in the model's order."""
