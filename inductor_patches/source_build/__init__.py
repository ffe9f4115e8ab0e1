"""Compiles a PyTorch source tree into a wheel."""
