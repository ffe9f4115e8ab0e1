# Runs at the end of project(Torch): the compilers are known, and no option is read yet.

set(OVERRIDES_DIR "${CMAKE_CURRENT_LIST_DIR}")

# Sets a cache entry, whatever -D said. The tool reads these calls, one a line and
# with literal values, and looks for each in CMakeCache.txt after configuring.
function(override name value)
  set(${name} "${value}" CACHE STRING "Set by inductor-patches" FORCE)
endfunction()

# Includes a fragment of this folder. The tool follows these calls too.
macro(fragment name)
  include("${OVERRIDES_DIR}/${name}.cmake")
endmacro()

include("${OVERRIDES_DIR}/profiles/${INDUCTOR_PATCHES_PROFILE}.cmake")
set(INDUCTOR_PATCHES_LOADED "${INDUCTOR_PATCHES_PROFILE}"
    CACHE INTERNAL "The profile whose fragments ran")
