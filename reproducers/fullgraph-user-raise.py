import torch


def double(x):
    if x.dim() != 2:
        raise ValueError("expected a matrix")
    return x * 2


print(torch.compile(double, fullgraph=True)(torch.ones(3)))
