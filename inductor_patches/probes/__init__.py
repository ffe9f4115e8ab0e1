"""Scripts that run in the target's Python. They import nothing of this package."""
