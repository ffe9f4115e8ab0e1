# Build for the CPU alone, even where a GPU toolkit is installed.
override(USE_CUDA OFF)
override(USE_ROCM OFF)
override(USE_XPU OFF)
