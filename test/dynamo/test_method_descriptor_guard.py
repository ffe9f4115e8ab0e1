# Owner(s): ["module: dynamo"]


import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._dynamo.testing import CompileCounter


class MethodDescriptorGuardTests(TestCase):
    def test_method_changes(self):
        def fn(x, method):
            return method(x) * 2

        counter = CompileCounter()
        compiled = torch.compile(fn, backend=counter, fullgraph=True)
        x = torch.tensor([-2.0, 3.0])
        for method in (torch.Tensor.abs, torch.Tensor.neg, torch.nn.ReLU()) * 2:
            self.assertEqual(compiled(x, method), fn(x, method))
        self.assertEqual(counter.frame_count, 3)

    def test_same_method_compiles_once(self):
        class Subclass(torch.Tensor):
            def shifted(self):
                return super().abs() + 1

        def fn(x):
            own = x.shifted() if isinstance(x, Subclass) else x.abs()
            return torch.Tensor.neg(x) + type(x).sin(x) + own

        # Releases before 2.8 leave a subclass to eager.
        kinds = [torch.Tensor] + [Subclass] * (torch.__version__ >= "2.8")
        for kind in kinds:
            torch._dynamo.reset()
            counter = CompileCounter()
            compiled = torch.compile(fn, backend=counter)
            counts = []
            for _ in range(2):
                x = torch.tensor([-2.0, 3.0]).as_subclass(kind)
                self.assertEqual(compiled(x), fn(x))
                counts.append(counter.frame_count)
            self.assertEqual(counts[1], counts[0])
            self.assertGreater(counts[0], 0)


if __name__ == "__main__":
    run_tests()
