import torch


def update(weight, tail):
    with torch.no_grad():
        tail.add_(1)
    return weight * 3


weight = torch.ones(4, requires_grad=True)
torch.compile(update)(weight, weight[1:]).sum().backward()
print(weight.grad)
