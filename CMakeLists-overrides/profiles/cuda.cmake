# An optimised build for the NVIDIA GPUs in TORCH_CUDA_ARCH_LIST.
fragment(wheel)
fragment(ccache)
fragment(fast-linker)
fragment(clang-openmp)
fragment(cuda)
