add_subdirectory(support)
add_subdirectory(fuzz)
if(BINRELAY_SANITIZERS MATCHES fuzzer)
  return()
endif()

find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(harness)
add_subdirectory(e2e)
add_subdirectory(unit)
add_subdirectory(sim)
