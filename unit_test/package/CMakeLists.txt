# An outside project that holds Tessera in its own tree. scripts/check install gives it the tutorial's
# source. It sets no language standard and no -march, so it gets from Tessera all that it needs.
cmake_minimum_required(VERSION 3.22)
project(Consumer LANGUAGES CXX)

add_executable(solve solve.cpp)
if(URL)
  include(FetchContent)
  FetchContent_Declare(Tessera GIT_REPOSITORY ${URL} GIT_TAG main)
  FetchContent_MakeAvailable(Tessera)
  target_link_libraries(solve PRIVATE Tessera::eti_double)
else()
  add_subdirectory(${CHECKOUT} tessera)
  target_link_libraries(solve PRIVATE Tessera::tessera)
endif()
