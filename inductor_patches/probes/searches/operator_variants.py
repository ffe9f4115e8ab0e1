"""Varies a call in the ways that op_db's samples leave out. Eager must accept each."""

from __future__ import annotations

import copy
import random
from collections.abc import Iterator
from typing import Any

import torch

from .operator_calls import Call


_TAILS = (17, 19, 35, 67)  # whole vectors, and some elements more
_LARGEST = 20_000
_KEYWORDS = (
    ("dtype", "torch.float64"),
    ("dtype", "torch.float32"),
    ("dtype", "torch.int32"),
    ("keepdim", "True"),
    ("dim", "0"),
    ("dim", "-1"),
    ("alpha", "3"),
    ("beta", "2"),
    ("value", "2"),
    ("correction", "0"),
    ("descending", "True"),
    ("ceil_mode", "True"),
    ("count_include_pad", "False"),
    ("include_self", "False"),
    ("reduction", "'sum'"),
    ("eps", "0.25"),
    ("decimals", "1"),
)
_SCALARS = ("0", "1", "2", "-3", "0.5", "2.5", "True")
_BAD_VALUES = {True: ("2.5", "-1.5", "float('nan')"), False: ("-1", "0", "100", "-100")}


def stretched(call: Call, rng: random.Random, dtype: Any) -> Iterator[Call]:
    """With new data, and one length that leaves a tail in a vectorised loop."""
    variables = call.variables()
    data = {
        name: tensor
        for name, tensor in variables.items()
        if tensor.numel() > 1 and tensor.dtype == dtype
        if name == "t0"
        or dtype not in (torch.int64, torch.int32, torch.bool)
        or tensor.shape == variables["t0"].shape
        and len(variables) == 2
    }
    if "t0" not in data:
        return
    first, tail = data["t0"].shape, rng.choice(_TAILS)
    axis = rng.choice((-1, -1, rng.randrange(-len(first), 0)))
    for tries in ("that axis", "that length", "the first only", "none"):
        varied = copy.deepcopy(call)
        for name, tensor in data.items():
            shape = [
                tail
                if length == first[axis]
                and (tries == "that length" or at == axis)
                and (tries != "the first only" or name == "t0")
                and tries != "none"
                else length
                for at, length in enumerate(tensor.shape, -tensor.ndim)
            ]
            if torch.Size(shape).numel() <= _LARGEST:
                varied.tensors[name] = _spread(tensor, shape, rng)
        yield varied


def _spread(tensor: Any, shape: list[int], rng: random.Random) -> str:
    values = tensor.double().nan_to_num(0, 0, 0)
    low, high = values.min().item(), values.max().item()
    if tensor.dtype == torch.bool:
        return f"spread({rng.randrange(100)}, {shape}, 0, 1.9, torch.int64).bool()"
    if tensor.dtype in (torch.int8, torch.uint8) and rng.random() < 0.5:
        low, high = torch.iinfo(tensor.dtype).min * (low < 0) or low, 127
    if rng.random() < 0.3:
        # Away from zero, which is what the unused lanes of a vector hold.
        low, high = rng.choice(((max(low, high / 2), high), (low, min(high, low / 2))))
    return (
        f"spread({rng.randrange(100)}, {shape}, {low:.4g}, {high:.4g}, {tensor.dtype})"
    )


def laid_out(call: Call, rng: random.Random) -> Iterator[Call]:
    varied = copy.deepcopy(call)
    for name, tensor in call.variables().items():
        layouts = ["{t}.repeat_interleave(2, -1)[..., 1::2]"] * (tensor.ndim > 0)
        layouts += ["{t}.mT.contiguous().mT"] * 3 * (tensor.ndim > 1)
        layouts += ["{t}.movedim(1, -1).contiguous().movedim(-1, 1)"] * (
            5 * (tensor.ndim > 2)  # channels last
        )
        if layouts and rng.random() < 0.7:
            varied.changes.append(f"{name} = {rng.choice(layouts).format(t=name)}")
    yield varied


def with_keyword(call: Call, rng: random.Random) -> Iterator[Call]:
    for key, value in rng.sample(_KEYWORDS, len(_KEYWORDS)):
        if key not in call.keywords:
            varied = copy.deepcopy(call)
            varied.keywords[key] = value
            yield varied


def with_other_operand(call: Call, rng: random.Random) -> Iterator[Call]:
    """For a binary operator: a Python number, or a tensor of another dtype."""
    if call.arguments[1:2] == ["t1"]:
        varied = copy.deepcopy(call)
        if rng.random() < 0.5:
            varied.arguments[1] = rng.choice(_SCALARS)
        else:
            dtype = rng.choice(("float32", "float64", "int64", "int32"))
            varied.changes.append(f"t1 = t1.to(torch.{dtype})")
        yield varied


def in_place(call: Call, rng: random.Random) -> Iterator[Call]:
    method = f"{call.function.removeprefix('torch.')}_"
    if hasattr(torch.Tensor, method):
        varied = copy.deepcopy(call)
        varied.function = f"torch.Tensor.{method}"
        yield varied


def spoiled(call: Call, rng: random.Random) -> Iterator[Call]:
    """With one element that eager may refuse."""
    changes = [
        f"{name}.view(-1)[{rng.choice((0, -1))}] = {value}"
        for name, tensor in call.variables().items()
        if tensor.numel() and tensor.dtype not in (torch.bool, torch.uint8)
        for value in _BAD_VALUES[tensor.is_floating_point()]
    ]
    for change in rng.sample(changes, len(changes)):
        varied = copy.deepcopy(call)
        varied.changes.append(change)
        yield varied
