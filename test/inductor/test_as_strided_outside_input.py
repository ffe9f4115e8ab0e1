# Owner(s): ["module: inductor"]


import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._dynamo.utils import counters


class AsStridedOutsideInputTests(TestCase):
    def check(self, fn, is_compiled, take=lambda line: line[2:6], **options):
        torch._dynamo.reset()
        counters.clear()
        outcomes = []
        for run in (fn, torch.compile(fn, fullgraph=True, **options)):
            line = torch.arange(10.0)
            outcomes.append((run(take(line)), line))
        self.assertEqual(*outcomes)
        self.assertEqual(counters["aot_autograd"]["ok"], int(is_compiled))

    def test_write_past_the_end(self):
        self.check(lambda t: t.as_strided((4,), (1,), 4).mul_(2), False)

    def test_write_before_the_start(self):
        self.check(lambda t: torch.as_strided(t, (3,), (1,), 0).add_(1) * 2, False)

    def test_read_after_a_write_to_the_input(self):
        self.check(lambda t: t.neg_().as_strided((6,), (1,)) + 1, False, dynamic=True)

    def test_other_windows_are_compiled(self):
        self.check(lambda t: t.as_strided((6,), (1,)) + 1, True)
        self.check(lambda t: t.as_strided((2,), (3,)).mul_(2) + 1, True)

    def test_read_before_the_write_is_compiled(self):
        def fn(t):
            read = t.as_strided((6,), (1,))[1:] + 1
            t.mul_(2)
            return read

        self.check(fn, True)

    def test_window_outlives_the_write(self):
        def fn(t):
            window = t.as_strided((6,), (1,))[1:]
            t += 2
            return window + 1

        self.check(fn, False)

    def test_read_of_a_detached_slice_is_compiled(self):
        def fn(t):
            return torch.nn.functional.softsign(t.as_strided((6,), (1,))) + 1

        self.check(fn, True, lambda line: line[2:6].detach(), backend="aot_eager")

    def test_gaps_of_the_input(self):
        def fn(t):
            return t.as_strided((3,), (1,)).add_(1) * 2

        self.check(fn, False, lambda line: line[::2])

    @torch._dynamo.config.patch(compiled_autograd=True)
    def test_compiled_autograd(self):
        counters.clear()
        x = torch.arange(4.0, requires_grad=True)
        torch.compile(lambda: x.sin().sum().backward(), backend="aot_eager")()
        self.assertEqual(x.grad, x.cos())
        self.assertEqual(counters["compiled_autograd"]["captures"], 1)


if __name__ == "__main__":
    run_tests()
