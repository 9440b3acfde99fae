"""The parts of `speed.py`. A section's `run` prints its tables and notes its targets' figures."""
