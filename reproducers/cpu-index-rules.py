import torch


def embed(tokens, table):
    return torch.nn.functional.embedding(tokens, table)


try:
    print(torch.compile(embed)(torch.tensor([0, 9]), torch.ones(4, 2)))
except Exception as error:
    print(type(error).__name__)
