"""Readers that turn stored data into labelled samples."""
