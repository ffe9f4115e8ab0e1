import torch


def resize(x):
    return torch.ops.aten.resize((x + 1).t(), (3, 2)) * 2


print(torch.compile(resize)(torch.arange(6).view(2, 3)).tolist())
