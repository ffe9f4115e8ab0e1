import torch


def update_and_scale(table, at, weight):
    table[at] = -1.0
    return table * weight


table, weight = torch.arange(4.0), torch.ones(4, requires_grad=True)
result = torch.compile(update_and_scale)(table, torch.tensor([1]), weight)
result.backward(torch.full((4,), 10.0))
print(table.tolist())
