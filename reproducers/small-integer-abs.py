import torch


def widen(x):
    return x.abs().long()


print(torch.compile(widen)(torch.tensor([-128, -5], dtype=torch.int8)).tolist())
