# Without optimisation, most of the time goes into parsing the same headers again.

# PyTorch's own precompiled header leaves out the operators, the dispatcher, the JIT and
# pybind11. Adding them shows each file names that it did not ask for, which can clash,
# so they are added only where that has been compiled: release 2.6, with Clang.
override(USE_PRECOMPILED_HEADERS ON)

function(overrides_precompile target)
  if(TARGET ${target})
    list(TRANSFORM ARGN REPLACE "(.+)" "$<$<COMPILE_LANGUAGE:CXX>:<\\1$<ANGLE-R>>")
    target_precompile_headers(${target} PRIVATE ${ARGN})
  endif()
endfunction()

function(overrides_precompile_more)
  if(NOT "${TORCH_VERSION_MAJOR}.${TORCH_VERSION_MINOR}" STREQUAL "2.6")
    return()
  endif()
  overrides_precompile(torch_cpu
    ATen/ATen.h
    ATen/Dispatch.h
    ATen/Parallel.h
    ATen/TensorIterator.h
    ATen/core/dispatch/Dispatcher.h
    torch/library.h
    torch/csrc/autograd/function.h
    torch/csrc/jit/api/module.h
    torch/csrc/jit/ir/ir.h)
  overrides_precompile(torch_python
    torch/csrc/python_headers.h
    torch/csrc/Exceptions.h
    torch/csrc/jit/python/pybind_utils.h
    torch/csrc/utils/pybind.h
    torch/csrc/utils/python_arg_parser.h)
  # These do not compile after those headers.
  set_source_files_properties(
    "${CMAKE_SOURCE_DIR}/aten/src/ATen/native/PixelShuffle.cpp"
    "${CMAKE_SOURCE_DIR}/aten/src/ATen/native/TensorTransformations.cpp"
    "${CMAKE_BINARY_DIR}/aten/src/ATen/UfuncCPU_add.cpp"
    "${CMAKE_BINARY_DIR}/aten/src/ATen/core/TensorMethods.cpp"
    "${CMAKE_SOURCE_DIR}/torch/csrc/utils/object_ptr.cpp"
    TARGET_DIRECTORY torch_cpu torch_python
    PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
endfunction()

if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # ccache cannot reuse a precompiled header that holds the time of its inputs.
  string(APPEND CMAKE_CXX_COMPILE_OBJECT " -Xclang -fno-pch-timestamp")
  cmake_language(DEFER CALL overrides_precompile_more)
endif()
