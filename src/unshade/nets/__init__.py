"""Torch modules. Images are [B, C, H, W]."""
