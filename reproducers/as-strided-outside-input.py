import torch


def negate_and_read_on(part):
    return part.neg_().as_strided((6,), (1,)) + 1


print(torch.compile(negate_and_read_on)(torch.arange(10.0)[2:6]).tolist())
