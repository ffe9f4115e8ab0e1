import torch


def freeze(x):
    y = x.exp()
    torch.detach_(y)
    return y, y.requires_grad


print(torch.compile(freeze)(torch.ones(2, requires_grad=True))[1])
