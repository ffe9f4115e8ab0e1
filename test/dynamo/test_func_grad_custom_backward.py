# Owner(s): ["module: dynamo"]

import torch
from torch._dynamo.test_case import run_tests, TestCase
from torch.testing._internal.common_utils import (
    instantiate_parametrized_tests,
    parametrize,
)


class Reverse(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(x):
        return x * x

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(*inputs)

    @staticmethod
    def backward(ctx, grad):
        return -grad * ctx.saved_tensors[0]


class Grow(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(x, gain):
        return (x / 2).exp().mul_(2), x > 1.5

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.gain = inputs[1]
        ctx.mark_non_differentiable(output[1])
        ctx.save_for_backward(*output)

    @staticmethod
    def backward(ctx, grad, _):
        result, mask = ctx.saved_tensors
        return grad * result * mask * ctx.gain, None


def loss(x):
    return Reverse.apply(x).sum()


TRANSFORMS = {
    "grad": torch.func.grad(loss),
    "grad_and_value": torch.func.grad_and_value(loss),
    "vjp": lambda x: torch.func.vjp(Reverse.apply, x)[1](x),
    "jacrev": torch.func.jacrev(Reverse.apply),
    "vmap_grad": torch.func.vmap(torch.func.grad(loss)),
    "grad_grad": torch.func.grad(lambda x: torch.func.grad(loss)(x).sum()),
    "grad_vmap": torch.func.grad(lambda x: torch.func.vmap(loss)(x).sum()),
    "saved_output": torch.func.grad(
        lambda x: torch.func.grad(lambda y: Grow.apply(y, 3)[0].sum())(x).sum()
    ),
    "per_sample": torch.func.vmap(torch.func.grad(lambda x: Grow.apply(x * 2, 3)[0])),
}


@instantiate_parametrized_tests
class FuncGradCustomBackwardTests(TestCase):
    @parametrize("name", list(TRANSFORMS), name_fn=str)
    def test_custom_backward(self, name):
        transform = TRANSFORMS[name]
        x = torch.linspace(1, 2, 4)
        compiled = torch.compile(
            lambda x: transform(x), backend="aot_eager", fullgraph=True
        )
        self.assertEqual(compiled(x), transform(x))

    @parametrize("dynamic", [False, True])
    def test_backward_through_vmap(self, dynamic):
        def fn(x):
            return torch.func.vmap(loss)(x).sum()

        x = torch.rand(3, 4, requires_grad=True)
        options = {"backend": "aot_eager", "fullgraph": True, "dynamic": dynamic}
        actual = torch.compile(fn, **options)(x)
        self.assertEqual(torch.autograd.grad(actual, x), torch.autograd.grad(fn(x), x))

    def test_function_with_a_jvp(self):
        class WithJvp(Reverse):
            @staticmethod
            def jvp(ctx, tangent):
                return tangent

        def fn(x):
            return torch.func.vmap(lambda row: WithJvp.apply(row))(x).sum()

        x = torch.rand(3, 4, requires_grad=True)
        actual = torch.compile(fn, backend="aot_eager", fullgraph=True)(x)
        self.assertEqual(torch.autograd.grad(actual, x), torch.autograd.grad(fn(x), x))

    def test_no_grad_in_backward(self):
        class Damped(Reverse):
            @staticmethod
            def backward(ctx, grad):
                (x,) = ctx.saved_tensors
                with torch.no_grad():
                    scale = x.abs()
                return grad * scale * x

        second = torch.func.grad(torch.func.grad(lambda x: Damped.apply(x)))
        x = torch.tensor(3.0)
        compiled = torch.compile(
            lambda x: second(x), backend="aot_eager", fullgraph=True
        )
        self.assertEqual(compiled(x), second(x))

    def test_own_vmap_rule(self):
        class Scale(torch.autograd.Function):
            @staticmethod
            def forward(x, weight):
                return x * weight

            @staticmethod
            def setup_context(ctx, inputs, output):
                pass

            @staticmethod
            def backward(ctx, grad):
                return grad * 2, None

            @staticmethod
            def vmap(info, in_dims, x, weight):
                return x * weight * 10, in_dims[0]

        def fn(x, weight):
            each = torch.func.grad_and_value(lambda y: Scale.apply(y, weight))
            return torch.func.vmap(each)(x)

        args = torch.rand(3), torch.tensor(2.0, requires_grad=True)
        self.assertEqual(torch.compile(fn, backend="aot_eager")(*args), fn(*args))


if __name__ == "__main__":
    run_tests()
