import torch


def weights(pixels):
    return (pixels / 16).softmax(0)


print(torch.compile(weights)(torch.tensor([3, 40, 17], dtype=torch.uint8)))
