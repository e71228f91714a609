"""Depth and pose for real footage, on which our own weights are wrong."""

DEPTH_MODEL = "depth-anything/Depth-Anything-V2-Metric-Indoor-Small-hf"
