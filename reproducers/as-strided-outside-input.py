import torch


def double_window(part):
    return part.as_strided((4,), (1,), 4).mul_(2)


line = torch.arange(10.0)
print(torch.compile(double_window)(line[2:6]).tolist(), line.tolist())
