# Needs a GPU on which the same kernels win for both matmuls. Run it with
# TORCH_LOGS=output_code, and look whether the two share a dispatcher, and so its keys.
import torch


def project(x, y, w):
    return x @ w, y @ w


options = {
    "max_autotune_gemm": True,
    "max_autotune_gemm_backends": "TRITON",
    "multi_kernel_hints": [32, 128, 512],
}
x, y = torch.randn(48, 16, device="cuda"), torch.randn(49, 16, device="cuda")
w = torch.randn(16, 24, device="cuda")
torch._dynamo.maybe_mark_dynamic(x, 0)
torch._dynamo.mark_dynamic(y, 0, min=2, max=300)
print(torch.compile(project, options=options)(x, y, w)[1].shape)
