import torch


def refill(x):
    return (x + 1)[:, 1:3].uniform_(2, 2) * 2


print(torch.compile(refill)(torch.zeros(2, 4)).tolist())
