import torch


def largest(x):
    return torch.linalg.vector_norm(x, float("inf"), dim=-1)


print(torch.compile(largest)(torch.zeros(0, 5)).tolist())
