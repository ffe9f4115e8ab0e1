"""Real architectures from transformers, built from small configs with seeded weights.

Nothing is downloaded. `build(name)` returns a model and the keyword arguments of
a call whose result has `loss` and `logits`.
"""

from __future__ import annotations

from typing import Callable

import transformers

import torch


VOCABULARY = 256
BATCH = 4
TOKENS = 32
WIDTH = 64

Example = tuple[torch.nn.Module, dict[str, torch.Tensor]]


def _tokens() -> dict[str, torch.Tensor]:
    ids = torch.randint(VOCABULARY, (BATCH, TOKENS))
    return {"input_ids": ids, "labels": ids.clone()}


def _gpt2(layers: int) -> Example:
    config = transformers.GPT2Config(
        vocab_size=VOCABULARY,
        n_positions=TOKENS,
        n_embd=WIDTH,
        n_layer=layers,
        n_head=4,
        bos_token_id=0,
        eos_token_id=0,
        use_cache=False,
    )
    model = transformers.GPT2LMHeadModel(config)
    # Left unset, the default loss logs a warning, which breaks the graph.
    model.loss_type = "ForCausalLM"
    return model, _tokens()


def _bert(layers: int) -> Example:
    config = transformers.BertConfig(
        vocab_size=VOCABULARY,
        max_position_embeddings=TOKENS,
        hidden_size=WIDTH,
        intermediate_size=4 * WIDTH,
        num_hidden_layers=layers,
        num_attention_heads=4,
    )
    return transformers.BertForMaskedLM(config), _tokens()


def _llama(layers: int) -> Example:
    config = transformers.LlamaConfig(
        vocab_size=VOCABULARY,
        max_position_embeddings=TOKENS,
        hidden_size=WIDTH,
        intermediate_size=3 * WIDTH,
        num_hidden_layers=layers,
        num_attention_heads=4,
        num_key_value_heads=2,
        use_cache=False,
    )
    return transformers.LlamaForCausalLM(config), _tokens()


def _resnet(layers: int) -> Example:
    config = transformers.ResNetConfig(
        embedding_size=16,
        hidden_sizes=[16 * 2**stage for stage in range(layers)],
        depths=[1] * layers,
        layer_type="basic",
        num_labels=10,
    )
    inputs = {
        "pixel_values": torch.randn(BATCH, 3, 32, 32),
        "labels": torch.randint(10, (BATCH,)),
    }
    return transformers.ResNetForImageClassification(config), inputs


MODELS: dict[str, Callable[[int], Example]] = {
    "gpt2": _gpt2,
    "bert": _bert,
    "llama": _llama,
    "resnet": _resnet,
}


def build(name: str, *, training: bool = False, layers: int = 2) -> Example:
    if name not in MODELS:
        raise ValueError(f"unknown model {name!r}; choose from {', '.join(MODELS)}")
    torch.manual_seed(0)
    model, inputs = MODELS[name](layers)
    return model.train(training), inputs
