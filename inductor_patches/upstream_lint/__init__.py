"""Runs PyTorch's linters on the lines that patches add."""
