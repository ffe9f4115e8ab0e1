import torch


def window_of_copy(x):
    return torch.as_strided_copy(x[4:].clone(), (3,), (1,), 1) * 2


print(torch.compile(window_of_copy)(torch.arange(8.0)))
