import torch


def set_one_element(x, row, column):
    windows = (x + 1).unfold(0, 4, 2)
    return windows.index_put((row, column), -x[1:2]) * 2


row, column = torch.tensor([1]), torch.tensor([0])
print(torch.compile(set_one_element)(torch.arange(6.0), row, column).tolist())
