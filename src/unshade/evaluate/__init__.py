"""Scores a model, or anyone's predictions, on labelled photos."""
