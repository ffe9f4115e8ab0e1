# Owner(s): ["module: dynamo"]


import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._functorch import config as functorch_config


# Releases before 2.8 lack the option, and take every gradient in a dense format.
OPTION = "guess_tangent_strides_as_outputs"


class OverlappingTangentsTests(TestCase):
    @functorch_config.patch({OPTION: True} if hasattr(functorch_config, OPTION) else {})
    def check(self, fn):
        gradients = []
        for run in (fn, torch.compile(fn, backend="aot_eager", fullgraph=True)):
            x = torch.arange(18.0).view(6, 3).requires_grad_()
            result = run(x)
            weights = torch.arange(float(result.numel())).view(result.shape)
            gradients.append(torch.autograd.grad(result, x, weights))
        self.assertEqual(*gradients)

    def test_windows(self):
        self.check(lambda x: (x * 2).unfold(0, 3, 1))

    def test_part_of_an_inputs_windows(self):
        self.check(lambda x: x.unfold(0, 2, 1).unbind(1)[0])

    def test_broadcast(self):
        self.check(lambda x: (x * 2)[:, :1].expand(6, 4))

    def test_windows_that_lie_apart(self):
        self.check(lambda x: (x * 2).unfold(0, 2, 3))


if __name__ == "__main__":
    run_tests()
