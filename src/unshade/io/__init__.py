"""Photos in, layers out."""
