import torch


def fill_window(row):
    rows = row.expand(2, 4)
    return torch.ops.prims.as_strided_scatter(rows, torch.zeros(2), (2,), (3,), 0)


print(torch.compile(fill_window)(torch.arange(4.0)).tolist())
