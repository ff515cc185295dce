# Run by CPack: adds the files at the top of the checkout to the source archive.
if(CPACK_INSTALLED_DIRECTORIES)
  foreach(name IN ITEMS .clang-format .clang-tidy .gitignore .ruff.toml CHANGELOG.md CMakeLists.txt
                        CMakePresets.json LICENSE README.md)
    file(COPY ${CMAKE_CURRENT_LIST_DIR}/../${name} DESTINATION ${CMAKE_CURRENT_BINARY_DIR})
  endforeach()
endif()
