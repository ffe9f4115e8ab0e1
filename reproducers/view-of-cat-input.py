import torch


def join(x):
    y = -x
    return torch.cat([y.t(), y, x[3:]]), y.unsqueeze(1)


joined, view = torch.compile(join)(torch.ones(4, 4))
joined.zero_()
print(view.sum().item())
