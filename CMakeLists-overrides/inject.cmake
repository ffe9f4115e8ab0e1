# The entry point. Name this file in the CMAKE_TOOLCHAIN_FILE environment variable,
# and a file of profiles/ in INDUCTOR_PATCHES_PROFILE. CMake itself reads the first,
# so it works whatever PyTorch's build back end forwards.

# CMake also loads a toolchain file for each of its try_compile() probes.
get_property(_overrides_in_probe GLOBAL PROPERTY IN_TRY_COMPILE)
if(_overrides_in_probe)
  return()
endif()

# Cached, because ninja may rerun CMake without this environment.
set(INDUCTOR_PATCHES_PROFILE "$ENV{INDUCTOR_PATCHES_PROFILE}"
    CACHE STRING "Build profile of inductor-patches")
if(NOT EXISTS "${CMAKE_CURRENT_LIST_DIR}/profiles/${INDUCTOR_PATCHES_PROFILE}.cmake")
  message(FATAL_ERROR
    "INDUCTOR_PATCHES_PROFILE is '${INDUCTOR_PATCHES_PROFILE}', "
    "which is not a profile in ${CMAKE_CURRENT_LIST_DIR}/profiles")
endif()

set(CMAKE_PROJECT_Torch_INCLUDE "${CMAKE_CURRENT_LIST_DIR}/load.cmake")
