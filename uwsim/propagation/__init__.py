"""Modes and fields of one fixed ocean, from any description of it.

waveguide  reads a scenario, a .env file or arlpy's dictionary as the engines' oceans
solving    checks the geometry and runs an engine
summing    sums modes into a field, along one profile or many
labelled   is the Python interface, in xarray
picture    draws transmission loss
comparing  measures how far the engines are from one another
"""
