import torch


def resize(x):
    view = (x + 1).t()
    return torch.ops.aten.resize_as(view, view) * 2


print(torch.compile(resize)(torch.arange(6).view(2, 3)).tolist())
