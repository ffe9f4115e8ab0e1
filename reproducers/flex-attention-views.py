import torch
from torch.nn.attention.flex_attention import flex_attention


def attend(query, key, values):
    return flex_attention(query, key, values[1])


x = torch.ones(1, 2, 16, 16)
values = torch.stack([x * 3, x * 7])
print(torch.compile(attend)(x, x.clone(), values).mean())
