cmake_minimum_required(VERSION 3.25)
project(binrelay VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

option(BINRELAY_TESTS "Build the tests" ON)
option(BINRELAY_BENCHMARKS "Build the benchmarks" ON)
set(BINRELAY_SANITIZERS "" CACHE STRING "A value for -fsanitize=, such as address,undefined")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(base)
add_subdirectory(protocol)
add_subdirectory(relaystore)
add_subdirectory(proxy)
add_subdirectory(cli)

if(BINRELAY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
