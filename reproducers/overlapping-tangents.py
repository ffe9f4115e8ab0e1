import torch


def windows(x):
    return (x * 2).unfold(0, 2, 1)


x = torch.ones(3, requires_grad=True)
torch.compile(windows)(x).backward(torch.tensor([[1.0, 2.0], [3.0, 4.0]]))
print(x.grad)
