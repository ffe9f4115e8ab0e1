# Compile ATen's CPU kernels once, not also for AVX2 and AVX-512, by answering the
# probes of cmake/Modules/FindAVX.cmake in advance. It tries three flags for each.
# Inductor probes the CPU for itself, and still vectorises its own kernels.
override(C_HAS_AVX2_1 OFF)
override(C_HAS_AVX2_2 OFF)
override(C_HAS_AVX2_3 OFF)
override(C_HAS_AVX512_1 OFF)
override(C_HAS_AVX512_2 OFF)
override(C_HAS_AVX512_3 OFF)
override(CXX_HAS_AVX2_1 OFF)
override(CXX_HAS_AVX2_2 OFF)
override(CXX_HAS_AVX2_3 OFF)
override(CXX_HAS_AVX512_1 OFF)
override(CXX_HAS_AVX512_2 OFF)
override(CXX_HAS_AVX512_3 OFF)
