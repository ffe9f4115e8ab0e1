import torch


def update(a, b):
    a.mul_(2)
    b.add_(1)
    return a + b


leaf = torch.ones(4, requires_grad=True)
base = leaf * 1
torch.compile(update)(base[:3], base[1:]).sum().backward()
print(leaf.grad)
