import torch


def widen(x, y):
    return x.to(torch.result_type(x, y))


print(torch.compile(widen, fullgraph=True)(torch.ones(2), torch.ones(2).double()))
