"""Many photos in one job."""
