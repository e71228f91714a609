"""DyGeoVLN: geometry, fusion, pruning and the decoder. Knows no simulator and no UI."""
