import torch


def shift(x, step):
    return torch.add(x, step, alpha=len(x))


print(torch.compile(shift, dynamic=True)(torch.ones(2), 0.5))
