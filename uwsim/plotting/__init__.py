"""Overview pictures: `ocean` draws a scenario or Toolbox file, `samples` a data set, and `figure` picks one."""
