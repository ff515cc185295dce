# Builds the calls in Kokkos Kernels' spelling on that library too, if it is installed.
find_package(KokkosKernels 4.7 CONFIG QUIET)
if(NOT TARGET Kokkos::kokkoskernels)
  return()
endif()
get_target_property(links Kokkos::kokkoskernels INTERFACE_LINK_LIBRARIES)
if(Tessera::compat IN_LIST links) # Tessera's own stand-in is no peer.
  return()
endif()

add_library(tessera_bench_incumbent STATIC EXCLUDE_FROM_ALL in_kernel/spelled.cpp)
tessera_bench_target(tessera_bench_incumbent)
target_link_libraries(tessera_bench_incumbent PRIVATE Kokkos::kokkoskernels tessera_build_flags)
# Tessera::compat defines the same names in the same program, so these get others.
target_compile_definitions(
  tessera_bench_incumbent PRIVATE TESSERA_BENCH_INCUMBENT KokkosBatched=IncumbentBatched
                                  KokkosBlas=IncumbentBlas ArithTraits=IncumbentArithTraits)
target_link_libraries(tessera_bench_in_kernel PRIVATE tessera_bench_incumbent)
target_compile_definitions(tessera_bench_in_kernel PRIVATE TESSERA_BENCH_KOKKOS_KERNELS)
set(incumbent_version ${KokkosKernels_VERSION})
message(STATUS "Tessera: benchmark peer Kokkos Kernels")
