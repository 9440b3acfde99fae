"""The local editor: a small server and a static page."""
