import torch


def as_pairs(x):
    return x.t().contiguous().view(torch.int64)


x = torch.arange(6, dtype=torch.int32).view(2, 3)
print(torch.compile(as_pairs)(x).tolist())
