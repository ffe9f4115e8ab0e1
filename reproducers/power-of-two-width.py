import torch


def scale(x):
    return x * 2 ** len(x)


print(torch.compile(scale, dynamic=True)(torch.ones(41, dtype=torch.long))[0])
