# Owner(s): ["module: inductor"]

import itertools

import torch
import torch.nn.functional as F
from torch._dynamo.test_case import run_tests, TestCase
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


@instantiate_parametrized_tests
class PadBackwardStridesTests(TestCase):
    def test_replicate_channels_last(self):
        def fn(x):
            return F.pad(x, (2, -1, 1, 3), "replicate")

        gradients = []
        for run in (fn, torch.compile(fn, fullgraph=True)):
            x = torch.ones(2, 3, 4, 5).to(memory_format=torch.channels_last)
            result = run(x.requires_grad_())
            gradients.append(torch.autograd.grad(result.sum(), x))
        self.assertEqual(*gradients)

    @parametrize("kind", ["reflection", "replication"])
    def test_fake_strides(self, kind):
        for dims, ndim, last in itertools.product((2, 3), (0, 1), (False, True)):
            x = torch.ones((2, 3, 4, 5, 6)[: dims + 1 + ndim])
            if last:
                x = x.movedim(1, -1).contiguous().movedim(-1, 1)
            padding = [1] * (2 * dims)
            grad = F.pad(x, padding)
            op = getattr(torch.ops.aten, f"{kind}_pad{dims}d_backward")
            with FakeTensorMode() as mode:
                fake = op(mode.from_tensor(grad), mode.from_tensor(x), padding)
            self.assertEqual(fake.stride(), op(grad, x, padding).stride())


if __name__ == "__main__":
    run_tests()
