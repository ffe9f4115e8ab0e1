import torch


def join(a, index):
    y = a @ a
    joined = torch.cat([y, a])
    joined[index] = a[:1]
    return joined, y + 1


print(torch.compile(join)(torch.ones(2, 2), torch.tensor([1]))[1].tolist())
