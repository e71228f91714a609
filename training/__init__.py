"""Data collection, imitation and DAgger."""
