"""Training the small DyGeoVLN: its perception, its reader and its decoder."""
