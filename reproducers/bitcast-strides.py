import torch


def as_bytes(x):
    return (x.t() + 1).contiguous().view(torch.uint8)


print(torch.compile(as_bytes)(torch.arange(6, dtype=torch.int16).view(2, 3)).tolist())
