"""The Collect page: record a data set for research."""
