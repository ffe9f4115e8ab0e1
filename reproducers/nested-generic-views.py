import torch


def bump(whole, rows):
    whole.add_(1)
    return rows.unfold(1, 2, 2).diagonal(0, 1, 2)


x = torch.arange(15.0).view(3, 5).clone()
print(torch.compile(bump)(x, x[:-1]).tolist())
