# scripts/check fast-math builds this with relaxed arithmetic. It takes its kernels from the headers.
add_executable(fast_math_statuses EXCLUDE_FROM_ALL ../main.cpp statuses.cpp)
target_link_libraries(fast_math_statuses PRIVATE tessera_test_support)
