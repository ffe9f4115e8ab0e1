# Owner(s): ["module: inductor"]

import itertools
import os
import sys
import unittest

import torch
from torch._dynamo.test_case import run_tests
from torch._subclasses import FakeTensorMode


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from view_cases import ViewTestCase


@unittest.skipUnless(torch.backends.mkl.is_available(), "requires MKL")
class FftStridesTests(ViewTestCase):
    def test_first_dimension(self):
        self.check(lambda x: torch.fft.rfft(x, dim=0), (torch.randn(6, 5),))

    def test_inverse_of_a_padded_view(self):
        def fn(x):
            return torch.fft.ifft((-x).permute(1, 2, 0), n=10, dim=1)

        self.check(fn, (torch.randn(7, 5, 6),))

    def test_strides_of_fake_results(self):
        x = torch.randn(4, 5, 6)
        views = x, x.permute(2, 0, 1), x.transpose(0, 1)[:, ::2]
        names = "fftn", "ifftn", "rfftn", "irfftn", "hfftn", "ihfftn"
        dims = [d for n in (1, 2, 3) for d in itertools.permutations(range(3), n)]
        for view, name, dim in itertools.product(views, names, dims):
            fn = getattr(torch.fft, name)
            with FakeTensorMode() as mode:
                fake = fn(mode.from_tensor(view), dim=dim)
            self.assertEqual(fake.stride(), fn(view, dim=dim).stride(), f"{name} {dim}")

    @unittest.skipUnless(
        hasattr(torch._meta_registrations, "_uses_mkl_fft"), "needs the patch"
    )
    def test_unbacked_size(self):
        x = torch.randn(3, 5, 8)
        torch._dynamo.decorators.mark_unbacked(x, 1)
        compiled = torch.compile(
            lambda x: torch.fft.rfft(x), backend="aot_eager", fullgraph=True
        )
        self.assertEqual(compiled(x), torch.fft.rfft(x))


if __name__ == "__main__":
    run_tests()
