# Owner(s): ["module: dynamo"]


import torch
from torch._dynamo.test_case import run_tests, TestCase


def grown(x, names):
    copy = set(names)
    copy.add(3)
    return x * len(copy) + len(names)


class Options:
    names = {1, 2}

    def apply(self, x, names={1, 2}):  # noqa: B006
        return grown(x, names)


class SetCopySourceTests(TestCase):
    def check(self, fn, *args):
        compiled = torch.compile(fn, backend="eager", fullgraph=True)
        x = torch.ones(2)
        self.assertEqual(compiled(x, *args), fn(x, *args))

    def test_argument(self):
        original = {1, 2}
        self.check(grown, original)
        self.assertEqual(original, {1, 2})

    def test_class_attribute(self):
        self.check(lambda x: grown(x, Options.names))
        self.assertEqual(Options.names, {1, 2})

    def test_default_argument(self):
        self.check(lambda x: Options().apply(x))


if __name__ == "__main__":
    run_tests()
