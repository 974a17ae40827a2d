"""The files of the Acoustics Toolbox (.env, .flp, .mod, .shd), and arlpy's environments."""
