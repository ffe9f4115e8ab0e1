import torch


def second_half(x):
    x.masked_fill_(x > 20, 3)
    return x.chunk(2)[1]


x = torch.arange(30.0).view(5, 6).clone()[1:, ::2]
print(torch.compile(second_half, dynamic=True)(x).tolist())
