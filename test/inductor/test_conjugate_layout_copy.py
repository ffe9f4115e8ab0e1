# Owner(s): ["module: inductor"]

import os
import sys

import torch
import torch.nn.functional as F
from torch._dynamo.test_case import run_tests
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from aliasing_cases import AliasingTestCase, counting


def in_another_layout(x):
    """A complex tensor that Inductor lays out otherwise than eager does."""
    y = F.pad((-x).permute(1, 2, 0), (0, 0, 0, 4))
    return y * (1 + 2j)


# Only on CPU, as Triton cannot copy complex tensors.
@instantiate_parametrized_tests
class ConjugateLayoutCopyTests(AliasingTestCase):
    @parametrize("dynamic", (False, True))
    def test_returned(self, dynamic):
        x = counting(7, 5, 6)
        self.check(lambda x: in_another_layout(x).conj(), x, dynamic=dynamic)

    def test_returned_view(self):
        self.check(lambda x: in_another_layout(x).mH[1:], counting(7, 5, 6))

    def test_argument_of_a_custom_operator(self):
        with torch.library._scoped_library("conjugates", "DEF") as library:
            tags = (torch.Tag.needs_fixed_stride_order,)
            library.define("double(Tensor z) -> Tensor", tags=tags)
            library.impl("double", lambda z: z * 2, "CompositeExplicitAutograd")
            library.impl("double", torch.library.fallthrough_kernel, "Conjugate")

            def fn(x):
                return torch.ops.conjugates.double(in_another_layout(x).conj())

            self.check(fn, counting(7, 5, 6))

    def test_no_clone_without_the_bit(self):
        code = self.check(in_another_layout, counting(7, 5, 6))
        self.assertNotIn("aten.clone.default(", code)


if __name__ == "__main__":
    run_tests()
