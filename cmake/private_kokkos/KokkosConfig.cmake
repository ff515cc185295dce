# Describes Debian unstable's Kokkos as scripts/lib/private_kokkos.sh unpacks it. The package's own
# file hard-codes /usr and names static libraries that it does not ship.
include(CMakeFindDependencyMacro)
find_dependency(OpenMP COMPONENTS CXX)

if(NOT TARGET Kokkos::kokkos)
  get_filename_component(_kokkos_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  set(_kokkos_libraries "${_kokkos_prefix}/lib/kokkos")
  file(GLOB _kokkos_loader "${_kokkos_libraries}/ld-linux-*")

  add_library(Kokkos::kokkos INTERFACE IMPORTED)
  target_compile_features(Kokkos::kokkos INTERFACE cxx_std_20)
  target_include_directories(Kokkos::kokkos INTERFACE "${_kokkos_prefix}/include/kokkos")
  # As flags, or CMake would warn that the folder hides the system's libgomp, as it is meant to.
  target_link_libraries(
    Kokkos::kokkos INTERFACE "-L\"${_kokkos_libraries}\"" -lkokkoscontainers -lkokkoscore
                             OpenMP::OpenMP_CXX dl)
  # This Kokkos needs a newer glibc than the system's, so programs start through the loader beside
  # it. Unlike DT_RUNPATH, the old DT_RPATH tag also applies to the libraries that they load.
  target_link_options(
    Kokkos::kokkos INTERFACE "LINKER:--allow-shlib-undefined" "LINKER:--disable-new-dtags"
    "LINKER:--dynamic-linker=${_kokkos_loader}" "LINKER:-rpath,${_kokkos_libraries}")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/KokkosConfigCommon.cmake")
