import torch


def any_large(x):
    return (x > 17).amax(1)


print(
    torch.compile(any_large)(torch.arange(38, dtype=torch.int32).view(2, 19)).tolist()
)
