"""The backend that drives the user's own habitat-sim, in a process of its own."""
