import torch


def describe(x):
    return x + 1, x.storage_type()


print(torch.compile(describe)(torch.ones(2))[1])
