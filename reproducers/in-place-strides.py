import torch


def fill(x):
    y = x.clone()
    y.masked_fill_(y > 3, 0)
    return y.t().view(-1)


print(torch.compile(fill)(torch.arange(6.0).view(2, 3).t()))
