import torch


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(4, 4, 3, 3))

    def forward(self, x, biases):
        return torch.conv2d(x, self.weight, (biases + 1)[::4])


x = torch.ones(1, 4, 3, 3).contiguous(memory_format=torch.channels_last)
with torch.no_grad(), torch._inductor.config.patch(freezing=True):
    print(torch.compile(Model())(x, torch.arange(16.0)).flatten())
