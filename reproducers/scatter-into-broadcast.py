import torch


def fill_window(row):
    return (row + 1).expand(2, 4).as_strided_scatter(torch.zeros(2), (2,), (3,))


print(torch.compile(fill_window)(torch.arange(4.0)).tolist())
