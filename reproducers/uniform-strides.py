import torch


def refill(x):
    return (x + 1)[:, ::2].uniform_(2, 2) * 2


compiled = torch.compile(refill, options={"fallback_random": True})
print(compiled(torch.zeros(3, 4)).tolist())
