import torch


def look_up(table, index):
    try:
        return table[index]
    except IndexError:
        return torch.zeros(1)


print(torch.compile(look_up)(torch.ones(3), torch.tensor([7])))
