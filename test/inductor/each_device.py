"""Runs a test on the CPU, and on CUDA where there is a device."""

import unittest

import torch
from torch.testing._internal.common_utils import parametrize, subtest


def on_each_device(test):
    skips = [] if torch.cuda.is_available() else [unittest.skip("requires CUDA")]
    devices = [subtest("cpu", "cpu"), subtest("cuda", "cuda", skips)]
    return parametrize("device", devices)(test)
