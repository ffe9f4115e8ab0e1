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

    def test_storage_is_longer_than_the_inputs(self):
        def fn(x, y):
            x.add_(1)
            return y[1:], x * y

        compiled = torch.compile(fn, fullgraph=True)
        for size in (6, 9):
            outcomes = []
            for run in (fn, compiled):
                base = torch.arange(size)
                outcomes.append((run(base[:6:2].detach(), base[:3].detach()), base))
            self.assertEqual(*outcomes)

    def test_inputs_end_at_different_dynamic_places(self):
        def fn(x, y):
            x.add_(1)
            return y * 2

        compiled = torch.compile(fn, dynamic=True, fullgraph=True)
        for first, second in ((4, 7), (8, 5)):
            outcomes = []
            for run in (fn, compiled):
                base = torch.arange(10)
                x, y = base[:first].detach(), base[:second].detach()
                outcomes.append((run(x, y), base))
            self.assertEqual(*outcomes)

    def test_inputs_have_a_base_in_one_call_only(self):
        def fn(module):
            module.x.add_(1)
            return module.x * module.y

        for order in ((False, True), (True, False)):
            torch._dynamo.reset()
            outcomes = []
            for run in (fn, torch.compile(fn, fullgraph=True)):
                module, results = torch.nn.Module(), []
                for detach in order:
                    base = torch.arange(10)
                    views = base[2:6], base[:4]
                    module.x, module.y = (v.detach() if detach else v for v in views)
                    results += run(module), base
                outcomes.append(results)
            self.assertEqual(*outcomes)


if __name__ == "__main__":
    run_tests()
