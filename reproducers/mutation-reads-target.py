import torch


def mirror(x):
    view = x.t()
    view.copy_(view.flip(0) * 2)


x = torch.arange(6).view(2, 3)
torch.compile(mirror)(x)
print(x.tolist())
