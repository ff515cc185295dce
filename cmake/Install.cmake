include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Tessera)

get_directory_property(eti_targets DIRECTORY src BUILDSYSTEM_TARGETS)
install(TARGETS tessera tessera_compat ${eti_targets} EXPORT TesseraTargets)
install(EXPORT TesseraTargets NAMESPACE Tessera:: DESTINATION ${package_dir})
install(DIRECTORY include/tessera ${PROJECT_BINARY_DIR}/src/include/ TYPE INCLUDE)
install(DIRECTORY include/compat/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tessera-compat)
install(FILES LICENSE TYPE DOC)

configure_package_config_file(cmake/TesseraConfig.cmake.in TesseraConfig.cmake
                              INSTALL_DESTINATION ${package_dir})
# Every release keeps the interface of those before it.
write_basic_package_version_file(TesseraConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/RequireNvcc.cmake ${PROJECT_BINARY_DIR}/TesseraConfig.cmake
              ${PROJECT_BINARY_DIR}/TesseraConfigVersion.cmake DESTINATION ${package_dir})

set(stand_in_dir ${CMAKE_INSTALL_DATADIR}/tessera/kokkos-kernels)
configure_package_config_file(cmake/KokkosKernelsConfig.cmake.in stand_in/KokkosKernelsConfig.cmake
                              INSTALL_DESTINATION ${stand_in_dir} PATH_VARS package_dir)
configure_file(cmake/KokkosKernelsConfigVersion.cmake stand_in/ COPYONLY)
install(DIRECTORY ${PROJECT_BINARY_DIR}/stand_in/ DESTINATION ${stand_in_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_PACKAGE_FILE_NAME tessera-${PROJECT_VERSION})
  # By name, so that no build folder or stray file in the checkout gets in.
  set(CPACK_SOURCE_INSTALLED_DIRECTORIES "")
  foreach(folder IN ITEMS .ci cmake docs example include packaging perf_test scripts src unit_test)
    list(APPEND CPACK_SOURCE_INSTALLED_DIRECTORIES ${PROJECT_SOURCE_DIR}/${folder} ${folder})
  endforeach()
  set(CPACK_SOURCE_IGNORE_FILES /__pycache__/)
  set(CPACK_INSTALL_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/ArchiveTopLevel.cmake)
  include(CPack)
endif()
