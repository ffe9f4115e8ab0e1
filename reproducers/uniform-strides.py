import torch


def refill(x):
    return (x + 1).t()[1:3].uniform_(2, 2) * 2


print(torch.compile(refill)(torch.zeros(3, 4)).tolist())
