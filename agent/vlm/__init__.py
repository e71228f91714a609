"""DyGeoVLN as in its paper: fused and pruned tokens enter a pretrained vision-language model."""
