"""Videos, frame folders, trajectories, bags and live streams, as frames."""
