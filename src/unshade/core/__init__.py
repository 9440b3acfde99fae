"""The decomposition, and the colour, geometry and resampling that everything shares."""
