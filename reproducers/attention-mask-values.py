import torch


def attend(q, k, v, mask):
    q, k, v = (t.permute(0, 2, 1, 3) for t in (q, k, v))
    scores = (q @ k.transpose(-2, -1)).div(2.0)
    hidden = (mask == 0).view(2, 1, 1, 4).expand_as(scores)
    lowest = torch.full((), -float("inf"))
    return scores.masked_fill(hidden, lowest).softmax(-1) @ v


q, k = torch.zeros(2, 2, 4, 2, 8)
v = torch.arange(4.0).view(1, 4, 1, 1).repeat(2, 1, 2, 8)
mask = torch.tensor([[1, 2, 2, 2]] * 2)
print(torch.compile(attend)(q, k, v, mask)[0, 0, 0, 0].item())
