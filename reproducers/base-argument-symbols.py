import torch
from torch._dynamo.backends.common import aot_autograd


def compiler(graph, inputs):
    (base,) = [t for t in inputs if torch.is_tensor(t) and t.is_contiguous()]
    # A backend may specialize on a size, which adds a guard.
    large = bool(base.shape[0] > 8)

    def run(*args):
        (base,) = [t for t in args if torch.is_tensor(t) and t.is_contiguous()]
        assert (base.shape[0] > 8) == large, "the backend's guard was lost"
        return graph(*args)

    return run


def total(x, columns):
    return x.sum(0) + columns.sum(1)


compiled = torch.compile(total, backend=aot_autograd(fw_compiler=compiler))
for rows in (4, 5, 6, 9):
    x = torch.ones(rows, 3)
    result = compiled(x, x.t())
print(result)
