# Compiler settings, and the function that declares one of the project's libraries.

include(CheckLinkerFlag)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Relative paths let checkouts in different folders share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
      CCACHE_DEPEND=1 CCACHE_INODECACHE=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
endif()

check_linker_flag(CXX -fuse-ld=mold HAVE_MOLD)
if(HAVE_MOLD AND NOT BINRELAY_SANITIZERS)
  add_link_options(-fuse-ld=mold)
endif()

if(BINRELAY_SANITIZERS)
  add_compile_options(-fsanitize=${BINRELAY_SANITIZERS} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${BINRELAY_SANITIZERS})
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
endif()

# Designated initializers are meant to leave fields at their defaults.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 reports these falsely inside std::string, std::optional and std::variant.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()

# These let ccache work with precompiled headers.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options(-fpch-preprocess)
else()
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
endif()

# Headers that nearly every file reads, compiled once as the target NAME, with those that follow.
function(binrelay_precompile name)
  file(CONFIGURE OUTPUT ${name}.cc CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cc)
  target_link_libraries(${name} PRIVATE fmt::fmt Threads::Threads)
  target_precompile_headers(${name} PRIVATE <algorithm> <array> <atomic> <chrono> <coroutine> <deque>
    <functional> <map> <memory> <mutex> <optional> <ranges> <set> <span> <string> <thread>
    <unordered_map> <variant> <vector> <fmt/core.h> ${ARGN})
endfunction()

# Warnings as errors, and the precompiled headers of the present folder.
function(binrelay_strict target)
  target_compile_options(${target} PRIVATE -Wconversion -Wsign-conversion -Werror)
  target_precompile_headers(${target} REUSE_FROM ${BINRELAY_PRECOMPILED})
endfunction()

# The sources are those listed, or all in FOLDER.
function(binrelay_library name)
  cmake_parse_arguments(ARG "" "FOLDER" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  if(ARG_FOLDER)
    file(GLOB_RECURSE ARG_SOURCES CONFIGURE_DEPENDS ${ARG_FOLDER}/*.cc)
  endif()
  add_library(${name} STATIC ${ARG_SOURCES})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  binrelay_strict(${name})
  set_target_properties(${name} PROPERTIES BINRELAY_FOLDER ${CMAKE_CURRENT_SOURCE_DIR}/${ARG_FOLDER})
  if(BINRELAY_UNITY)
    target_compile_options(${name} PRIVATE ${BINRELAY_UNITY_OPTIONS})
    # At the end of the folder's list, when each file has its own settings.
    cmake_language(EVAL CODE "cmake_language(DEFER CALL binrelay_batch_sources ${name})")
  endif()
endfunction()
