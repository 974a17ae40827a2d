"""Telling submerged sources from those at the surface."""
