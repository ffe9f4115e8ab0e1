import multiprocessing
import os

import torch


def total(x):
    return (x + 1).sum()


def run(capability):
    os.environ["ATEN_CPU_CAPABILITY"] = capability
    return torch.compile(total)(torch.ones(64))


# Two processes share a cache, as two machines would. The CPU must have AVX-512.
first = multiprocessing.get_context("fork").Process(target=run, args=["avx512"])
first.start()
first.join()
print(run("avx2"))
