# Needs a GPU. Run it with TORCH_LOGS=output_code, and compare the keys that are passed
# to size_hint_multi_kernel with the shapes of the tensors that the dispatcher gets.
import torch


def project(x, w):
    return x[::2] @ w


options = {
    "max_autotune_gemm": True,
    "max_autotune_gemm_backends": "TRITON",
    "multi_kernel_hints": [32, 128, 512],
}
x, w = torch.randn(96, 16, device="cuda"), torch.randn(16, 24, device="cuda")
torch._dynamo.maybe_mark_dynamic(x, 0)
print(torch.compile(project, options=options)(x, w).shape)
