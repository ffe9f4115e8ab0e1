# Let PyTorch find Clang's OpenMP library where a distribution keeps it beside Clang.
# It would settle for GCC's, which lacks what Clang calls, and `import torch` would fail.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  get_filename_component(_overrides_clang "${CMAKE_CXX_COMPILER}" REALPATH)
  get_filename_component(_overrides_libraries "${_overrides_clang}/../../lib" ABSOLUTE)
  if(EXISTS "${_overrides_libraries}/libomp.so")
    list(APPEND CMAKE_LIBRARY_PATH "${_overrides_libraries}")
  endif()
endif()
