import torch


def first_row(table, index):
    try:
        return table[index]
    except IndexError:
        return torch.zeros(1)


print(torch.compile(first_row)(torch.ones(0, 2), torch.tensor([0])))
