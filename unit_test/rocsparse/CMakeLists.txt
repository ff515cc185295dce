# Runs the SpMV suite on the rocSPARSE back end, with a test double behind each prefix's headers.
set(TESSERA_ROCM_HEADERS "" CACHE STRING "ROCm prefixes against whose headers rocSPARSE is tested")

foreach(prefix IN LISTS TESSERA_ROCM_HEADERS)
  cmake_path(GET prefix FILENAME version)
  set(target rocsparse_tests_${version})
  add_executable(${target} ../main.cpp ../sparse/spmv_cases_test.cpp double.cpp suite.cpp)
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON UNITY_BUILD ON)
  target_compile_definitions(${target} PRIVATE TESSERA_ENABLE_ROCSPARSE __HIP_PLATFORM_AMD__)
  target_include_directories(${target} PRIVATE ..)
  target_include_directories(${target} SYSTEM PRIVATE ${prefix}/usr/include)
  target_link_libraries(${target} PRIVATE Tessera::eti tessera_build_flags tessera_quick_flags GTest::gmock)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
