# Two Debian packages: binrelay, and libbinrelay-dev with the change stream's library.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The binrelay project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "MySQL binlog relay")
set(CPACK_BINRELAY_STRIP ${CMAKE_STRIP})
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/StripPackage.cmake
  ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME binrelay)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION
    "Keeps a compressed mirror of a primary's binlogs, serves it to replicas,\nand applies it to TiDB or MySQL.")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_DEPENDS "passwd, procps")  # For useradd, and the unit's kill.
foreach(script postinst prerm)
  configure_file(packaging/${script}.sh debian/${script} COPYONLY)
  list(APPEND CPACK_DEBIAN_PROGRAM_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/debian/${script})
endforeach()

set(CPACK_DEBIAN_DEV_PACKAGE_NAME libbinrelay-dev)
set(CPACK_DEBIAN_DEV_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEV_DESCRIPTION "A C++ library that reads the changes in a relay's data folder.")
set(CPACK_DEBIAN_DEV_PACKAGE_DEPENDS
    "pkg-config, libcurl4-openssl-dev | libcurl-dev, libfmt-dev, libisal-dev, libpugixml-dev, libspdlog-dev, libssl-dev, libxxhash-dev, libzstd-dev, zlib1g-dev")

set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
