"""Error measures as pure functions of linear arrays."""
