import torch


def add_misalignment(x):
    try:
        return x + (x.data_ptr() + 4) % 4
    except TypeError:
        return x - 100


print(torch.compile(add_misalignment)(torch.zeros(2)))
