# Needs a GPU. Run it under compute-sanitizer, with PYTORCH_NO_CUDA_MEMORY_CACHING=1,
# and look for accesses out of bounds while the matmul is tuned.
import torch


def project(x, w):
    return x @ w


options = {
    "max_autotune_gemm": True,
    "max_autotune_gemm_backends": "TRITON",
    "multi_kernel_hints": [32, 128, 512],
}
x, w = torch.randn(12, 4, 16, device="cuda"), torch.randn(16, 24, device="cuda")
torch._dynamo.maybe_mark_dynamic(x, [0, 1])
print(torch.compile(project, options=options)(x, w).shape)
