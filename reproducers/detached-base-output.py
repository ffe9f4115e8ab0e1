import torch


def fn(x):
    y = x * x
    return y.detach(), y[::2], y[1:]


results = torch.compile(fn)(torch.ones(4, requires_grad=True))
print([result.requires_grad for result in results])
