# Build what goes into a wheel, in the form that a wheel needs.
override(BUILD_TEST OFF)
# A wheel cannot hold symbolic links, so versioned libraries would be stored three times.
override(HAVE_SOVERSION OFF)

# Distributions clear the run path, as they move the libraries to /usr/lib. In a wheel
# they have to find each other in torch/lib.
function(overrides_restore_run_paths directory)
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "SHARED_LIBRARY")
      get_target_property(run_path ${target} INSTALL_RPATH)
      if(NOT run_path)
        set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN")
      endif()
    endif()
  endforeach()
  get_property(children DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    overrides_restore_run_paths("${child}")
  endforeach()
endfunction()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  cmake_language(DEFER CALL overrides_restore_run_paths "${CMAKE_SOURCE_DIR}")
endif()
