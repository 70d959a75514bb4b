# This folder is also a project of its own, which builds against an installed binrelay.
if(NOT TARGET binrelay::changes)
  cmake_minimum_required(VERSION 3.25)
  project(binrelay_examples LANGUAGES CXX)
  find_package(binrelay REQUIRED)
endif()

foreach(example count_changes print_rows)
  add_executable(${example} ${example}.cc)
  target_link_libraries(${example} PRIVATE binrelay::changes)
endforeach()

# The same once more as a user would do it, against an installed copy.
if(BINRELAY_TESTS AND NOT BINRELAY_SANITIZERS)
  set(prefix ${CMAKE_CURRENT_BINARY_DIR}/installed)
  add_test(NAME install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
  add_test(NAME installed_example COMMAND ${CMAKE_CTEST_COMMAND}
    --build-and-test ${CMAKE_CURRENT_SOURCE_DIR} ${prefix}-example
    --build-generator ${CMAKE_GENERATOR} --build-options -DCMAKE_PREFIX_PATH=${prefix})
  set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)
  set_tests_properties(installed_example PROPERTIES FIXTURES_REQUIRED installed)
endif()
