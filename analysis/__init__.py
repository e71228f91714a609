"""Metrics, failure groups, slices and comparisons of runs."""
