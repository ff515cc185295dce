# All the examples as one source, for the checks that only compile them. Each gets a namespace, so
# their includes must come first.
file(GLOB examples CONFIGURE_DEPENDS example/*.cpp example/migrating/*.cpp)
set(includes "")
set(bodies "")
foreach(example IN LISTS examples)
  file(STRINGS ${example} own REGEX "^#include")
  list(APPEND includes ${own})
  cmake_path(GET example STEM name)
  string(APPEND bodies "namespace ${name}_example {\n#include \"${example}\"\n}\n")
endforeach()
list(REMOVE_DUPLICATES includes)
list(JOIN includes "\n" includes)
file(CONFIGURE OUTPUT examples.cpp CONTENT "@includes@\n@bodies@" @ONLY)

add_library(tessera_examples OBJECT ${PROJECT_BINARY_DIR}/examples.cpp)
target_link_libraries(tessera_examples PRIVATE Tessera::eti Tessera::compat tessera_build_flags)
