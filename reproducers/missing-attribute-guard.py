import torch


class Options:
    pass


@torch.compile
def shift(x, options):
    try:
        return x + options.bias
    except AttributeError:
        return x - 1


x, options = torch.zeros(2), Options()
shift(x, options)
options.bias = 4
print(shift(x, options))
