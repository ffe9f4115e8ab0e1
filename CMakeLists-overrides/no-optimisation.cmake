# No optimisation, debug information, warnings or symbol table.
# PyTorch adds -O2 for each target and -O3 for each kernel file, after CMAKE_CXX_FLAGS.
# The last flag wins, so these go at the end of the compile rule.
foreach(language C CXX)
  string(APPEND CMAKE_${language}_COMPILE_OBJECT " -O0 -g0 -w")
endforeach()
string(APPEND CMAKE_SHARED_LINKER_FLAGS " -s")
