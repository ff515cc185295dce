# Adds a test that runs nm on <file> and expects kernels to be "present" or "absent".
function(add_symbol_test name file expected)
  add_test(NAME eti.${name}
           COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DFILE=${file} -DEXPECTED=${expected} -P
                   ${CMAKE_CURRENT_SOURCE_DIR}/kernel_symbols.cmake)
endfunction()

# At -O3, where compilers instantiate an inline body in spite of "extern template".
add_executable(eti_consumer consumer.cpp)
target_link_libraries(eti_consumer PRIVATE Tessera::eti tessera_build_flags)
target_compile_options(eti_consumer PRIVATE -O3)
add_test(NAME eti.consumer_runs COMMAND eti_consumer)
add_symbol_test(consumer_instantiates_no_kernel $<TARGET_OBJECTS:eti_consumer> absent)

add_library(header_only_consumer OBJECT consumer.cpp)
target_link_libraries(header_only_consumer PRIVATE Tessera::tessera tessera_quick_flags)
add_symbol_test(header_only_consumer_instantiates_kernels $<TARGET_OBJECTS:header_only_consumer>
                present)

# Without tessera_build_flags, so that kernels for two instruction sets meet in one program.
add_executable(unlisted_type unlisted_type.cpp)
target_link_libraries(unlisted_type PRIVATE Tessera::eti tessera_quick_flags)
add_test(NAME eti.unlisted_type_runs_from_the_headers COMMAND unlisted_type)

# The library's own kernels are in the namespace "precompiled"; see src/definitions.cpp.in.
add_symbol_test(library_shares_no_kernel_with_consumers $<TARGET_FILE:tessera_eti_double> absent)
