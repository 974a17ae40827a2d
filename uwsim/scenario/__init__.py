"""Scenarios: a site, its array and its sources, with what is unknown of them as distributions."""
