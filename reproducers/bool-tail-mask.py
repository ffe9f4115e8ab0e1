import torch


def any_positive(x):
    return (x > 0).any(0).unfold(0, 2, 1).max(1)[0]


x = torch.tensor([[0, 3], [0, 0]], dtype=torch.int32)
print(torch.compile(any_positive)(x).tolist())
