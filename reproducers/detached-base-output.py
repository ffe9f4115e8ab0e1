import torch


def fn(x):
    y = x * x
    return y.detach(), y[:, 1::2], y[1]


x = torch.ones(2, 2, requires_grad=True)
_, columns, row = torch.compile(fn)(x)
(columns.sum() + row.sum()).backward()
print(x.grad if x.grad is None else x.grad.tolist())
