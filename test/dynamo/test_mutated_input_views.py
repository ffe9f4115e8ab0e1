# Owner(s): ["module: dynamo"]


import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch._functorch import config as functorch_config
from torch._inductor.utils import run_and_get_code
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


def grid(rows, columns):
    return torch.arange(float(rows * columns)).view(rows, columns).clone()


def second_half(x):
    x.masked_fill_(x > 20, 3)
    return x.chunk(2, 0)[1]


LAYOUTS = {
    "offset": lambda n: grid(n + 1, 6)[1:],
    "transposed": lambda n: grid(6, n).t(),
    "strided": lambda n: grid(n + 1, 12)[1:, ::2],
}


@instantiate_parametrized_tests
class MutatedInputViewsTests(TestCase):
    def check(self, fn, make, backend="aot_eager"):
        compiled = torch.compile(fn, backend=backend, dynamic=True, fullgraph=True)
        for n in (4, 8):
            outcomes = []
            for run in (fn, compiled):
                args = make(n)
                view = run(*args)
                shared = torch._C._is_alias_of(view, args[0])
                outcomes.append((view, view.stride(), view.storage_offset(), shared))
            self.assertEqual(*outcomes)

    @parametrize("layout", list(LAYOUTS))
    def test_chunk(self, layout):
        self.check(second_half, lambda n: [LAYOUTS[layout](n)])

    def test_inductor(self):
        self.check(second_half, lambda n: [LAYOUTS["strided"](n)], "inductor")

    def test_cache_is_updated_in_place(self):
        def step(cache, positions, keys, n):
            cache[:, positions] = keys
            return cache[:, :n], cache.chunk(2)[1]

        cache, expected = grid(4, 16), grid(4, 16)
        args = torch.tensor([3, 4, 5]), -grid(4, 3), 7
        compiled = torch.compile(step, dynamic=True, fullgraph=True)
        views, (code,) = run_and_get_code(compiled, cache, *args)
        self.assertEqual((views, cache), (step(expected, *args), expected))
        self.assertNotIn("= empty_strided", code)

    @functorch_config.patch(view_replay_for_aliased_outputs=False)
    def test_without_view_replay(self):
        compiled = torch.compile(second_half, backend="aot_eager", fullgraph=True)
        make = LAYOUTS["strided"]
        self.assertEqual(compiled(make(4)), second_half(make(4)))

    def test_input_requires_grad(self):
        def fn(x):
            x.masked_fill_(x > 20, 3)
            return x[x.shape[0] // 2 :]

        self.check(fn, lambda n: [grid(n, 12).requires_grad_().clone()[:, ::2]])

    def test_view_of_another_dtype(self):
        def fn(x):
            return x.add_(1)[: x.shape[0] - 1].view(torch.int32)

        self.check(fn, lambda n: [grid(n, 4)])

    def test_overlapping_inputs(self):
        def make(n):
            base = grid(6, n).t()
            return base[1:], base[:-1]

        self.check(lambda x, y: second_half(x.add_(y.flip(0))), make)

    def test_exported_graph_returns_the_new_values(self):
        class Module(torch.nn.Module):
            def forward(self, x):
                return second_half(x)

        rows = torch.export.Dim.AUTO
        program = torch.export.export(
            Module(), (grid(8, 6),), dynamic_shapes=[{0: rows}]
        )
        result = program.run_decompositions().graph_module(grid(8, 6))[-1]
        self.assertEqual(result, second_half(grid(8, 6)))


if __name__ == "__main__":
    run_tests()
