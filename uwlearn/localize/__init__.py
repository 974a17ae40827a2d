"""Placing a source in range and depth.

A localizer has up to two parts. A matcher compares the data with simulated fields and returns scored places;
a mapper has learned a probability map. `posterior` weighs the two into a position and its intervals, and
`explanation` decides whether the scenario explains the sample at all.
"""
