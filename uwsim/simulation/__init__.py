"""The Monte Carlo generator: one pure function from a scenario, a seed, a set and indices to arrays."""
