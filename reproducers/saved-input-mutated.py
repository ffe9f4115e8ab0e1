import torch


def scale(x, average):
    y = x * (average + 1)
    average.lerp_(x.detach(), 0.5)
    return y


x = torch.tensor([4.0, 8.0], requires_grad=True)
torch.compile(scale)(x, torch.zeros(2)).sum().backward()
print(x.grad)
