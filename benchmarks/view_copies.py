"""Check that the patches add no copy to the code Inductor generates for real models.

usage: python benchmarks/view_copies.py STOCK_PYTHON PATCHED_PYTHON

Each interpreter needs transformers. It lowers every model for inference and for
training, and generates code without building or running it. A copy is an operation in
Inductor's IR, so the check fails if the patched torch has more operations or more
allocations than stock.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import subprocess
import sys
from typing import Any
from unittest import mock


Counts = dict[str, int]


class Lowered(BaseException):
    """Stops a compiled call once its code exists."""


def longformer_attention(training: bool) -> tuple[Any, dict[str, Any]]:
    """A sliding-window attention layer, which applies as_strided to views."""
    from transformers import LongformerConfig
    from transformers.models.longformer.modeling_longformer import (
        LongformerSelfAttention,
    )

    import torch

    config = LongformerConfig(
        hidden_size=64, num_attention_heads=4, attention_window=[8], num_hidden_layers=1
    )
    mask = torch.zeros(2, 32)
    inputs = {
        "hidden_states": torch.randn(2, 32, 64),
        "attention_mask": mask,
        "is_index_masked": mask < 0,
        "is_global_attn": False,
    }
    return LongformerSelfAttention(config, layer_id=0).train(training), inputs


def count(model: Any, inputs: dict[str, Any]) -> Counts:
    import torch
    from torch._inductor import metrics
    from torch._inductor.async_compile import AsyncCompile
    from torch._inductor.compile_fx import compile_fx
    from torch._inductor.graph import GraphLowering

    def backend(graph: torch.fx.GraphModule, example_inputs: list[Any]) -> None:
        compile_fx(graph, example_inputs)
        raise Lowered

    sources: list[str] = []
    torch._dynamo.reset()
    metrics.reset()
    with (
        mock.patch.object(AsyncCompile, "cpp_pybinding"),
        mock.patch.object(GraphLowering, "save_output_code", sources.append),
        torch._inductor.config.patch(fx_graph_cache=False),
        torch._functorch.config.patch(
            enable_autograd_cache=False, force_non_lazy_backward_lowering=True
        ),
        torch.set_grad_enabled(model.training),
        contextlib.suppress(Lowered),
    ):
        torch.compile(model, backend=backend, fullgraph=True)(**inputs)
    if len(sources) != (2 if model.training else 1):
        raise RuntimeError(f"Inductor generated {len(sources)} graphs")
    return {
        "operations": metrics.ir_nodes_pre_fusion,
        "allocations": sum(code.count("= empty_strided_") for code in sources),
    }


def measure() -> dict[str, Counts]:
    import models

    results = {}
    for name in [*models.MODELS, "longformer attention"]:
        for mode, training in [("inference", False), ("training", True)]:
            if name in models.MODELS:
                example = models.build(name, training=training, layers=1)
            else:
                example = longformer_attention(training)
            results[f"{name}, {mode}"] = count(*example)
    return results


def measure_with(python: str) -> dict[str, Counts]:
    output = subprocess.check_output([python, __file__, "--measure"], text=True)
    results: dict[str, Counts] = json.loads(output.splitlines()[-1])
    return results


def main() -> int:
    if sys.argv[1:] == ["--measure"]:
        print(json.dumps(measure()))
        return 0
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("stock_python")
    parser.add_argument("patched_python")
    args = parser.parse_args()

    stock, patched = measure_with(args.stock_python), measure_with(args.patched_python)
    grew = False
    for name, before in stock.items():
        after = patched[name]
        grew |= any(after[key] > before[key] for key in before)
        changes = ", ".join(f"{key} {before[key]} -> {after[key]}" for key in before)
        print(f"{name:32} {changes}")
    print("FAIL: new copies" if grew else "no new copies")
    return int(grew)


if __name__ == "__main__":
    sys.exit(main())
