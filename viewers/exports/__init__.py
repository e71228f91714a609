"""A recording as a file to pass on."""
