"""Real recordings: reading them, and turning them into data sets in the layout of the simulations."""
