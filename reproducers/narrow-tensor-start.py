import torch


def from_peak(x):
    return x.narrow(0, x.argmax(), 2) * 2


print(torch.compile(from_peak, fullgraph=True)(torch.tensor([1.0, 5.0, 3.0, 2.0])))
