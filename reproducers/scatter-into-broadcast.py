import torch


def set_column(row, column):
    return (row + 1).expand(2, 3).select_scatter(column, 1, 2)


print(torch.compile(set_column)(torch.arange(3.0), torch.tensor([7.0, 8.0])).tolist())
