import torch


def divide(a, b):
    return a.div(b, rounding_mode="trunc")


print(torch.compile(divide)(torch.tensor([6, 7]), torch.tensor([3, 0])))
