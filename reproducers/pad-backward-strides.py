import torch
import torch.nn.functional as F


def pad(x):
    return F.pad(x, (2, -1, 1, 3), "replicate")


x = torch.ones(2, 3, 4, 5).to(memory_format=torch.channels_last).requires_grad_()
torch.compile(pad)(x).sum().backward()
print(x.grad[0, 0].tolist())
