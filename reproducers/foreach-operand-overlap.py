import torch


def update(a, b, c):
    torch._foreach_mul_([a, b, c], [b.clone(), a + 1, c.t().clone()])


a, b, c = (torch.arange(9.0).view(3, 3) + n for n in range(3))
torch.compile(update)(a, b, c)
print(a.sum(), b.sum(), c.sum())
