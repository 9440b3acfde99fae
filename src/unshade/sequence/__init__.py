"""Frames and videos: layers that hold still over time, and edits that stay in place."""
