"""Range from the spectrum of one hydrophone."""
