import torch


def add_size(x):
    return x + x.nbytes


print(torch.compile(add_size, fullgraph=True, dynamic=True)(torch.zeros(3)))
