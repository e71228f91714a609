"""Training the agents that speak through a language model: NaVid-4D, and DyGeoVLN on a pretrained VLM."""
