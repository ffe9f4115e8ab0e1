import torch


def fill_window(x, values):
    view = (x + 1).t()[1:]
    return view.as_strided_scatter(values, (2,), (2,), 2), view * 2


result, _ = torch.compile(fill_window)(torch.arange(9.0).view(3, 3), -torch.ones(2))
print(result.tolist())
