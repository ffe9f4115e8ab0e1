import torch


def views(x):
    y = x - x.flip(0)
    return torch.cat([y, x], 1), y.view(-1), y.t()


_, flat, transposed = torch.compile(views)(torch.arange(6).view(2, 3))
flat.zero_()
print(transposed.tolist())
