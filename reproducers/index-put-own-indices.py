import torch


def relink(links, values):
    links[links[:60] + 1] = values


links = torch.arange(100).roll(-30)
torch.compile(relink)(links, torch.arange(60))
print(links[:4].tolist(), links[88:92].tolist())
