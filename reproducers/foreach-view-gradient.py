import torch


def double(x):
    y = x + 1
    tail = y[1:]
    torch._foreach_mul_([y], 2.0)
    return tail + 1


x = torch.ones(3, requires_grad=True)
torch.compile(double)(x).sum().backward()
print(x.grad)
