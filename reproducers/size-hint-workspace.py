# Needs a GPU with TMA, on which a persistent template wins at one hint and a plain one
# at another. Look for a launch that fails on its number of arguments.
import torch


def project(x, w):
    return x @ w


options = {
    "max_autotune_gemm": True,
    "max_autotune_gemm_backends": "TRITON",
    "multi_kernel_hints": [32, 128, 512],
    "triton.enable_persistent_tma_matmul": True,
}
w = torch.randn(16, 24, device="cuda").half()
for rows in (48, 32, 128, 512):
    x = torch.randn(rows, 16, device="cuda").half()
    torch._dynamo.maybe_mark_dynamic(x, 0)
    print(torch.compile(project, options=options)(x, w).shape)
