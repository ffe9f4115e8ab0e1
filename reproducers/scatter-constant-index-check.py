import torch


def smooth_labels(labels):
    return torch.zeros(2, 4).scatter(1, labels, 0.5)


try:
    print(torch.compile(smooth_labels)(torch.tensor([[1], [9]])).tolist())
except RuntimeError:
    print("the bad index was reported")
