"""The small DyGeoVLN. Its geometry and pruning also serve the one on a VLM."""
