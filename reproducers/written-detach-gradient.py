import torch


def accumulate(state, x):
    hidden = state.detach()
    hidden += x
    return hidden


x = torch.ones(2, requires_grad=True)
(torch.compile(accumulate)(torch.zeros(2), x) + x).sum().backward()
print(x.grad.tolist())
