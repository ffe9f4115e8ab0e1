# Owner(s): ["module: inductor"]

import os
import sys

from torch._dynamo import config
from torch._dynamo.test_case import run_tests


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from aliasing_cases import AliasingTestCase, counting


class FloatMinMaxTests(AliasingTestCase):
    def test_fraction_is_kept(self):
        def fn(x):
            n = x.size(0)
            return x * max(n / 7, 5.2), x + min(n / 7, 5.5, n), x * min(n, 38)

        for size in (41, 35):
            self.check(fn, counting(size), dynamic=True)

    @config.patch(capture_dynamic_output_shape_ops=True)
    def test_size_that_depends_on_data(self):
        def fn(x):
            n = x.nonzero().size(0)
            return x * max(n / 7, 5.2), x + min(n / 7, 5.5)

        self.check(fn, counting(41))


if __name__ == "__main__":
    run_tests()
