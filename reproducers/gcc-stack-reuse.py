import torch


def negate(x):
    x[:, 1:].mul_(-1)
    copy = x.contiguous()
    x.copy_(x * 2)
    return copy


# With GCC 12.2 and AVX2
x = torch.arange(144.0).view(4, 6, 6).half().permute(2, 1, 0)
print(torch.compile(negate)(x)[0, :, 0].tolist())
