import torch


def padded_rows(table, index):
    rows = table.gather(0, index[:, None].expand(-1, 32))
    return torch.nn.functional.pad(rows, (0, 0, 1, 1))


table = torch.ones(8, 32)[:4]  # so row 5 is out of range, but its memory exists
try:
    print("sum:", torch.compile(padded_rows)(table, torch.tensor([0, 5])).sum())
except RuntimeError:
    print("the bad index was reported")
