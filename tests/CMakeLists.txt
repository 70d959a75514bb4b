add_subdirectory(support)
add_subdirectory(fuzz)

find_package(GTest REQUIRED)
include(GoogleTest)
binrelay_precompile(test_headers <gmock/gmock.h> <gtest/gtest.h>)
target_link_libraries(test_headers PRIVATE GTest::gmock GTest::gtest)
set(BINRELAY_PRECOMPILED test_headers)

add_subdirectory(unit)
add_subdirectory(sim)

# These only drive the program, so scripts/sanitize uses those of the release build.
if(NOT BINRELAY_SANITIZERS)
  add_subdirectory(harness)
  add_subdirectory(e2e)
endif()
