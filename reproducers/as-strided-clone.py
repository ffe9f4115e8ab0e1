import torch


def windows_of_copies(x):
    copy = x[2:].clone()
    first = copy[1:].as_strided((2, 3), (4, 1)) * 2
    second = copy.as_strided((2, 3), (4, 1), 1) * 2
    third = torch.as_strided_copy(x[3:].clone(), (2, 3), (4, 1), 1) * 2
    return first, second, third


results = torch.compile(windows_of_copies)(torch.arange(48).view(6, 8))
print([result[0].tolist() for result in results])
