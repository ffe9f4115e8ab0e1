import torch


def rejoin(x):
    return torch.cat(x.split([1, 2], 1), 1)


x = torch.ones(1, 3)
torch.compile(rejoin)(x).zero_()
print(x.tolist())
