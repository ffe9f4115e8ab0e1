"""Carries a patch series for torch.compile into checkouts, environments and wheels."""

__version__ = "0.1.0"
