import torch


def replace(x):
    windows = x.unfold(0, 2, 1)
    return windows.select_scatter(windows[-1], 0, 1)


print(torch.compile(replace)(torch.arange(5.0)).tolist())
