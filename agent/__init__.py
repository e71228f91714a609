"""The agents, and what they share. Knows no simulator and no UI."""

DEVICE_VARIABLE, PRECISION_VARIABLE = "NAVLENS_DEVICE", "NAVLENS_PRECISION"  # which devices.py reads
