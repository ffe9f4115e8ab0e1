import torch


def ones(x):
    return torch.LongTensor(x.shape).fill_(1)


print(torch.compile(ones)(torch.zeros(2, 3)).shape)
