# Owner(s): ["module: inductor"]

import os
import sys

import torch
from torch._dynamo.test_case import run_tests
from torch.testing._internal.common_utils import instantiate_parametrized_tests


sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from aliasing_cases import AliasingTestCase, counting
from each_device import on_each_device


def rejoined(x):
    return torch.cat(x.split([1, 3], 1), 1)


def parted(x, y):
    return torch.cat([x, y], 1).split([4, 4], 1)


def without_row(x):
    return x.index_put((torch.ones(1, dtype=torch.long, device=x.device),), x.min())


@instantiate_parametrized_tests
class SplitCatCopiesTests(AliasingTestCase):
    def check_on(self, device, fn, **kwargs):
        x, y = counting(4, 4, device=device), -counting(4, 4, device=device)
        return self.check(fn, x, y, **kwargs)

    @on_each_device
    def test_source_is_written_later(self, device):
        def fn(x, y):
            first, second = rejoined(x), rejoined(y)
            x.add_(1)
            return first, second

        self.check_on(device, fn)

    @on_each_device
    def test_results_stay_apart(self, device):
        def fn(x, y):
            product = x @ y
            parts = (y @ x).split([1, 3], 1)
            chained = rejoined(rejoined(x))
            return product, rejoined(product), torch.cat(parts, 1), parts[0], chained

        self.check_on(device, fn, dynamic=True)

    @on_each_device
    def test_result_is_scattered_into(self, device):
        def fn(x, y):
            product = x @ y
            left, right = parted(y, y + 1)
            results = rejoined(x), rejoined(product), left
            return [without_row(r) * 2 for r in results], product + right

        self.check_on(device, fn)

    @on_each_device
    def test_source_is_scattered_into(self, device):
        def fn(x, y):
            left, right = parted(x, y)
            x.copy_(without_row(x))
            return left * right

        self.check_on(device, fn)

    @on_each_device
    def test_parts_are_returned(self, device):
        def fn(x, y):
            first, second, twice = x @ y, y @ x, x @ x
            upper, lower = torch.cat([first, second]).split([4, 4])
            return without_row(upper) + first, lower, parted(twice, twice)

        self.check_on(device, fn)

    @on_each_device
    def test_storage_is_addressed(self, device):
        def fn(x, y):
            upper, _ = torch.cat([x, y]).split([4, 4])
            left, _ = torch.cat([x, y], 1).split([1025, 1025], 1)
            return [part.as_strided((4,), (1026,)) + 1 for part in (upper, left)]

        x = counting(4, 1025, device=device)
        self.check(fn, x, -x)

    @on_each_device
    def test_unobserved_pairs_are_dropped(self, device):
        def fn(x, y):
            return rejoined(rejoined(x) @ y), torch.mm(*parted(x, y))

        self.assertNotIn("fused", self.check_on(device, fn))


if __name__ == "__main__":
    run_tests()
