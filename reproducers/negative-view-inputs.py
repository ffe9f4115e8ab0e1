import torch


def double(x):
    return x * 2


print(torch.compile(double)(torch.tensor([1 + 2j, 3 + 4j]).conj().imag))
