import torch


@torch.compile
def shift(x, table):
    try:
        return x + table.popitem()[1]
    except KeyError:
        return x - 1


x = torch.zeros(2)
print(shift(x, {}), shift(x, {"bias": 4}))
