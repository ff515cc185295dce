if(Kokkos_CXX_COMPILER_ID STREQUAL "NVIDIA" AND Kokkos_CXX_COMPILER_VERSION
   AND Kokkos_CXX_COMPILER_VERSION VERSION_LESS 12.4)
  message(FATAL_ERROR "Tessera needs CUDA 12.4 or newer, but this Kokkos was built with "
                      "nvcc ${Kokkos_CXX_COMPILER_VERSION}.")
endif()
