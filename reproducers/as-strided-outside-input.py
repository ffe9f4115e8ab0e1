import torch


def double_window(part):
    part.as_strided((4,), (1,), 4).mul_(2)


line = torch.arange(10)
torch.compile(double_window)(line[2:6])
print(line)
