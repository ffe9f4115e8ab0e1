import torch


def window_of_a_copy(x):
    return torch.as_strided_copy(x[3:].clone(), (2, 3), (4, 1), 1) * 2


print(torch.compile(window_of_a_copy)(torch.arange(48).view(6, 8)).tolist())
