import torch


def accumulate(counts, weights):
    return counts.add_(weights)


try:
    print(torch.compile(accumulate)(torch.tensor([3, 5]), torch.tensor([0.5, 1.5])))
except RuntimeError as error:
    print(str(error).splitlines()[0])
