import torch


def timestamps(start):
    return start + torch.arange(32) * 10**9


print(torch.compile(timestamps)(torch.zeros(32, dtype=torch.long))[:5].tolist())
