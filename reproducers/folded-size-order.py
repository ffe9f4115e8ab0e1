import torch


def fn(x):
    ones = torch.ones(x.shape)
    ones[::2] = ones[::2].clone()
    return ones.chunk(2, 1)[0]


print(torch.compile(fn, dynamic=True)(torch.empty(6, 6)).sum().item())
