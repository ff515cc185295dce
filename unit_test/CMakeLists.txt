find_package(GTest CONFIG REQUIRED)
find_path(LAPACKE_INCLUDE_DIR lapacke.h REQUIRED)
find_library(LAPACKE_LIBRARY lapacke REQUIRED)
include(GoogleTest)

file(GLOB test_sources CONFIGURE_DEPENDS */*_test.cpp)
add_library(tessera_test_support INTERFACE)
target_include_directories(tessera_test_support INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(tessera_test_support SYSTEM INTERFACE ${LAPACKE_INCLUDE_DIR})
target_link_libraries(tessera_test_support INTERFACE Tessera::compat tessera_build_flags
                                                     GTest::gmock ${LAPACKE_LIBRARY})
# A fortified longjmp refuses to change stacks, which support/fibres.hpp must.
target_compile_options(tessera_test_support INTERFACE -U_FORTIFY_SOURCE)

add_executable(tessera_tests main.cpp ${test_sources})
target_link_libraries(tessera_tests PRIVATE Tessera::eti tessera_test_support)
if(TESSERA_TEST_TWO_SCALARS)
  target_compile_definitions(tessera_tests PRIVATE TESSERA_TEST_TWO_SCALARS)
  # The other two are still linked, for the few tests that name them.
  foreach(scalar float complex_double)
    target_compile_options(tessera_eti_${scalar} PRIVATE ${TESSERA_TEST_OTHER_SCALAR_FLAGS})
  endforeach()
endif()
# Every scalar still runs on the CPU, but two of them barely optimised.
if(TESSERA_TEST_QUICKLY)
  target_compile_definitions(tessera_tests PRIVATE TESSERA_TEST_QUICKLY)
  foreach(scalar float complex_double)
    target_link_libraries(tessera_eti_${scalar} PRIVATE $<BUILD_INTERFACE:tessera_quick_flags>)
  endforeach()
endif()
# The kernels under test are in Tessera::eti, so the tests themselves need no optimising.
if(Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP)
  target_compile_options(tessera_tests PRIVATE $<$<CONFIG:Release>:-O1>)
else()
  target_link_libraries(tessera_tests PRIVATE tessera_quick_flags)
  tessera_merge_sources(tessera_tests 12)
endif()
gtest_discover_tests(tessera_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     PROPERTIES LABELS unit)

# The emulated tests again, with warps of 64 and little scratch. The longest lists have such a subject.
if(NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP)
  add_test(NAME emulator.like_an_amd_gpu
           COMMAND tessera_tests --gtest_brief=1 --gtest_filter=*mulated*:Mixed/0*:-*Sizes*:*Tiles*)
  set_tests_properties(emulator.like_an_amd_gpu PROPERTIES ENVIRONMENT TESSERA_EMULATE_AMD=1)
endif()

# A GPU's driver reserves more address space than this.
if(NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP)
  add_test(NAME matrix_market.under_4_GiB
           COMMAND sh -c "ulimit -v 4194304 && exec \"$0\" --gtest_filter=MatrixMarket.*"
                   $<TARGET_FILE:tessera_tests>)
  set_tests_properties(matrix_market.under_4_GiB PROPERTIES ENVIRONMENT OMP_NUM_THREADS=2
                                                            FAIL_REGULAR_EXPRESSION SKIPPED)
endif()

# The same objects, with the kernels of double compiled again under the sanitizers.
if(TESSERA_SANITIZER_FLAGS)
  get_target_property(kernels tessera_eti_double SOURCES)
  add_executable(sanitized_kernels EXCLUDE_FROM_ALL $<TARGET_OBJECTS:tessera_tests> ${kernels})
  tessera_merge_sources(sanitized_kernels 8)
  target_compile_options(sanitized_kernels PRIVATE ${TESSERA_SANITIZER_FLAGS})
  target_link_options(sanitized_kernels PRIVATE ${TESSERA_SANITIZER_FLAGS})
  target_link_libraries(sanitized_kernels PRIVATE Tessera::eti tessera_test_support tessera_quick_flags)
endif()

add_executable(outlives_finalize lifetime/outlives_finalize.cpp)
target_link_libraries(outlives_finalize PRIVATE Tessera::eti Tessera::compat tessera_build_flags
                                                tessera_quick_flags)
add_test(NAME lifetime.outlives_finalize COMMAND outlives_finalize)

add_subdirectory(eti)
add_subdirectory(fast_math)
add_subdirectory(faults)
add_subdirectory(fuzz)
add_subdirectory(rocsparse)
if(TESSERA_TEST_PETSC)
  add_subdirectory(petsc)
endif()
