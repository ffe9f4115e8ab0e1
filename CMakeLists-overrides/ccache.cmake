# Compile through ccache where it is installed, unless another launcher was chosen.
find_program(OVERRIDES_CCACHE ccache)
if(OVERRIDES_CCACHE)
  foreach(language C CXX CUDA)
    if(NOT CMAKE_${language}_COMPILER_LAUNCHER)
      set(CMAKE_${language}_COMPILER_LAUNCHER "${OVERRIDES_CCACHE}"
          CACHE STRING "Set by inductor-patches" FORCE)
    endif()
  endforeach()
endif()
