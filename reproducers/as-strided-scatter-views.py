import torch


def fill_windows(x):
    view = (x + 1).t()[2:6]
    zeros = view.new_zeros(2, 2)
    first = view.as_strided_scatter(zeros, (2, 2), (4, 1))
    second = view.as_strided_scatter(zeros, (2, 2), (3, 1), 2)
    return first, second, view * 2


first, second, _ = torch.compile(fill_windows)(torch.arange(48.0).view(6, 8))
print(first[:, 0].tolist(), second[:, 0].tolist())
