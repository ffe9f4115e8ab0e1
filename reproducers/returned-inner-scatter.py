import torch


def replace_row(x):
    table = x + 1
    row = table[1].slice_scatter(torch.zeros(1), 0, 0, 1)
    return table.select_scatter(row, 0, 1), row


table, row = torch.compile(replace_row)(torch.ones(2, 2))
row.fill_(9)
print(table.tolist())
