import torch


def update(x, row):
    x.add_(1)
    row.mul_(2)


compiled = torch.compile(update)
for size in (3, 4):
    x = torch.zeros(size)
    compiled(x, x.unsqueeze(0).detach())
print(x.tolist())
