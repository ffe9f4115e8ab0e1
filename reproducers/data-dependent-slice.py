import torch


def column(x, index):
    return (x + 1).t()[1:].select(1, index.item()) * 2


x = torch.arange(12.0).view(3, 4)
print(torch.compile(column, fullgraph=True)(x, torch.tensor(2)))
