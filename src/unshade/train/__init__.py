"""One training loop, with a task for each model."""
