import torch


def add_mirror_image(x):
    torch._foreach_add_([x], [x.flip(0)])


x = torch.arange(6.0)
torch.compile(add_mirror_image)(x)
print(x)
