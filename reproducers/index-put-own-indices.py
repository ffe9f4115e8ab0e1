import torch


def relink(links):
    links[links[:3] + 1] = torch.arange(3)
    return links


print(torch.compile(relink)(torch.tensor([0, 2, 4, 5, 3, 1])).tolist())
