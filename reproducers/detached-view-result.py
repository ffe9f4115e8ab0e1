import torch


def both(x):
    view = (x * 2).t()
    return view, view.detach()


x = torch.arange(4.0).view(2, 2).requires_grad_()
print(torch.compile(both)(x)[1].tolist())
