"""The observe-decide-act-record loop, and live runs and evaluation on top of it."""
