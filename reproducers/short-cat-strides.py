import torch


def mark(matrix):
    joined = torch.cat([matrix])
    joined.flatten()[1] = -1
    return joined


print(torch.compile(mark)(torch.zeros(2, 2).t()).tolist())
