# An optimised build for CPUs, with PyTorch's default features.
fragment(wheel)
fragment(ccache)
fragment(fast-linker)
fragment(clang-openmp)
fragment(no-gpu)
