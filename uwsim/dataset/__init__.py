"""Data sets: one layout, in memory and as netCDF files, for simulated and recorded sound."""
