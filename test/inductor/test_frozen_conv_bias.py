# Owner(s): ["module: inductor"]

import unittest

import torch
import torch.nn.functional as F
from torch._dynamo.test_case import run_tests, TestCase
from torch._inductor import config
from torch._inductor.utils import run_and_get_code


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.randn(4, 4, 3, 3))

    def forward(self, x, source):
        pool = source + 1
        biases = [pool[3:7], pool[1::4], pool[5].expand(4)]
        convs = [F.conv2d, F.conv_transpose2d]
        return [conv(x, self.weight, bias) for conv in convs for bias in biases]


class FrozenConvBiasTests(TestCase):
    @unittest.skipUnless(torch.backends.mkldnn.is_available(), "requires oneDNN")
    @config.patch({"freezing": True, "fx_graph_cache": False, "cpp.simdlen": 0})
    @torch.no_grad()
    def test_views_as_bias(self):
        torch.manual_seed(0)
        model = Model()
        x = torch.randn(2, 4, 5, 5).contiguous(memory_format=torch.channels_last)
        args = x, torch.randn(16)
        expected = model(*args)
        actual, (code,) = run_and_get_code(torch.compile(model, fullgraph=True), *args)
        self.assertIn("mkldnn._convolution_pointwise", code)
        self.assertEqual(actual, expected, atol=1e-4, rtol=1e-4)


if __name__ == "__main__":
    run_tests()
