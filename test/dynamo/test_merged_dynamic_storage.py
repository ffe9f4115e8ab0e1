# Owner(s): ["module: dynamo"]


import torch
from torch._dynamo.test_case import run_tests, TestCase


class MergedDynamicStorageTests(TestCase):
    def check(self, backend, dtype):
        def fn(x, row):
            x.add_(1)
            row.mul_(2)
            return x + 1

        compiled = torch.compile(fn, backend=backend, fullgraph=True)
        for size in (5, 9, 12):
            outcomes = []
            for run in (fn, compiled):
                x = torch.arange(size, dtype=dtype)
                outcomes.append((run(x, x.unsqueeze(0).detach()), x))
            self.assertEqual(*outcomes)

    def test_growing_sizes(self):
        self.check("aot_eager", torch.float32)

    def test_inductor(self):
        self.check("inductor", torch.int16)


if __name__ == "__main__":
    run_tests()
