import torch


def halves(x):
    return x.mul_(3).chunk(2)


x = torch.ones(4, requires_grad=True) * 2
first, second = torch.compile(halves)(x)
x.detach().neg_()
print(first.tolist())
