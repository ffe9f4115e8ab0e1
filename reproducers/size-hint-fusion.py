# Needs a GPU. Run it with TORCH_LOGS=fusion,output_code, and compare the fused kernel
# that each hint gets with the timings of that hint's own choices.
import torch


def project(x, w, scale):
    y = x @ w
    return y * scale, y.relu()


options = {
    "max_autotune_gemm": True,
    "max_autotune_gemm_backends": "TRITON",
    "multi_kernel_hints": [32, 128, 512],
}
x, w = torch.randn(48, 16, device="cuda"), torch.randn(16, 24, device="cuda")
scale = torch.randn(48, 24, device="cuda")
for tensor in (x, scale):
    torch._dynamo.maybe_mark_dynamic(tensor, 0)
print(torch.compile(project, options=options)(x, w, scale)[0].shape)
