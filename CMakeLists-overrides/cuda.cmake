# Build for the NVIDIA GPUs in TORCH_CUDA_ARCH_LIST, and for no others.
# Without a usable toolkit PyTorch turns USE_CUDA off and goes on; the tool then stops it.
override(USE_CUDA ON)
override(USE_ROCM OFF)
override(USE_XPU OFF)

set(TORCH_CUDA_ARCH_LIST "$ENV{TORCH_CUDA_ARCH_LIST}" CACHE STRING "Set by inductor-patches")
if(NOT TORCH_CUDA_ARCH_LIST)
  message(FATAL_ERROR "The cuda profile needs TORCH_CUDA_ARCH_LIST, such as '8.0;9.0'")
endif()
