# For find_package(binrelay). The libraries are static, so their users link what they do.

include(CMakeFindDependencyMacro)
foreach(dependency Threads PkgConfig OpenSSL ZLIB fmt spdlog)
  find_dependency(${dependency})
endforeach()
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(pugixml REQUIRED IMPORTED_TARGET pugixml)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

include(${CMAKE_CURRENT_LIST_DIR}/binrelay-targets.cmake)
