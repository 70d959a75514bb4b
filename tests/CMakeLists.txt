add_subdirectory(support)
add_subdirectory(fuzz)

find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(unit)
add_subdirectory(sim)

# These only drive the program, so scripts/sanitize uses those of the release build.
if(NOT BINRELAY_SANITIZERS)
  add_subdirectory(harness)
  add_subdirectory(e2e)
endif()
