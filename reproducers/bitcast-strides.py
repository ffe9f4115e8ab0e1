import torch


def as_complex(x):
    return x.t().contiguous().view(torch.complex64)


print(torch.compile(as_complex)(torch.arange(6.0).view(2, 3)).tolist())
