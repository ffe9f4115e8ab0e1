import torch


def flatten(x):
    return torch.view_copy(x.t(), (-1,))


print(torch.compile(flatten)(torch.arange(6).view(2, 3)))
