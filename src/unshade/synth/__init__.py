"""Builds random scenes and path-traces them into training views. The world is in metres, y up."""
