# Compiles a library's files in batches, so that the templates which they share are instantiated and
# optimised once for each batch. That is most of what a small file costs.
#
# In one batch, the files see each other's file-local names. So a file joins only a batch that
# mentions none of its own local names, and whose local names it does not mention. The scan relies
# on clang-format, which starts each declaration at namespace scope in the first column.

set(BINRELAY_UNITY_BATCH_SIZE 16)

# GCC limits inlining in a unit of more than 10,000 instructions, so a batch needs the allowance of
# all its files. The precompiled header needs the option too, since its value is what counts.
if(BINRELAY_UNITY AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  math(EXPR allowance "${BINRELAY_UNITY_BATCH_SIZE} * 10000")
  set(BINRELAY_UNITY_OPTIONS $<$<CONFIG:Release>:--param=large-unit-insns=${allowance}>)
endif()

# Reads a source without its comments, and without the characters that CMake's lists treat specially.
function(binrelay_read_code path out)
  file(READ ${path} code)
  string(REGEX REPLACE "[][;\\]" "=" code "${code}")
  string(REPLACE "\n}  // namespace\n" "\n}@\n" code "${code}")
  string(REGEX REPLACE "// [^\n]*" "" code "${code}")
  set(${out} "${code}" PARENT_SCOPE)
endfunction()

# The types, functions and constants that `code` declares at namespace scope.
function(binrelay_declared_names code out)
  string(REGEX MATCHALL "\n[A-Za-z][^\n({=]*" names "${code}")
  list(TRANSFORM names REPLACE "( final.*| : .*| +)$" "")
  list(FILTER names INCLUDE REGEX "[\n *&]k?[A-Z][A-Za-z0-9_]*$")
  list(TRANSFORM names REPLACE "^.*[\n *&]" "")
  set(${out} ${names} PARENT_SCOPE)
endfunction()

function(binrelay_local_names code out)
  string(REGEX MATCHALL "\nnamespace {\n([^@]|[^}]@)*" unnamed "${code}")
  string(REGEX MATCHALL "\n(using|static) [^\n]*" others "${code}")
  binrelay_declared_names("${unnamed}${others}" names)
  string(REGEX MATCHALL ", k[A-Z][A-Za-z0-9_]* =" further_constants "${unnamed}")
  list(TRANSFORM further_constants REPLACE "[, =]" "")
  set(${out} ${names} ${further_constants} PARENT_SCOPE)
endfunction()

# The names that `code` uses without a qualifier.
function(binrelay_mentioned_names code out)
  string(REGEX MATCHALL "[^A-Za-z0-9_.:>]k?[A-Z][A-Za-z0-9_]*" names "${code}")
  list(TRANSFORM names REPLACE "^[^A-Za-z]" "")
  list(REMOVE_DUPLICATES names)
  set(${out} ${names} PARENT_SCOPE)
endfunction()

# Whether the lists with these two names share an element.
function(binrelay_overlap first second out)
  set(${out} FALSE PARENT_SCOPE)
  foreach(name IN LISTS ${first})
    if(name IN_LIST ${second})
      set(${out} TRUE PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

# What the headers of the target, and of the libraries below it, declare.
function(binrelay_header_names target out)
  get_target_property(names ${target} BINRELAY_HEADER_NAMES)
  if(NOT names)
    set(names "")
    get_target_property(folder ${target} BINRELAY_FOLDER)
    file(GLOB_RECURSE headers ${folder}/*.h)
    foreach(header IN LISTS headers)
      binrelay_read_code(${header} code)
      binrelay_declared_names("${code}" declared)
      list(APPEND names ${declared})
    endforeach()
    get_target_property(libraries ${target} LINK_LIBRARIES)
    list(FILTER libraries INCLUDE REGEX "^binrelay_")
    foreach(library IN LISTS libraries)
      binrelay_header_names(${library} declared)
      list(APPEND names ${declared})
    endforeach()
    list(REMOVE_DUPLICATES names)
    set_target_properties(${target} PROPERTIES BINRELAY_HEADER_NAMES "${names}")
  endif()
  set(${out} ${names} PARENT_SCOPE)
endfunction()

# A file is compiled alone if it has settings of its own, declares names that the scan cannot list,
# or has a local name that a header declares too.
function(binrelay_must_stay_alone source code locals_name header_names_name out)
  binrelay_overlap(${locals_name} ${header_names_name} is_alone)
  foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
    get_source_file_property(value ${source} ${property})
    if(value)
      set(is_alone TRUE)
    endif()
  endforeach()
  if(code MATCHES "\n(using enum|using namespace|enum [A-Z:{]|#define|int main)")
    set(is_alone TRUE)
  endif()
  set(${out} ${is_alone} PARENT_SCOPE)
endfunction()

# The paths are relative, so that checkouts in different folders share the compiler cache.
function(binrelay_add_batch target number)
  set(includes "")
  foreach(source IN LISTS ARGN)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE relative)
    string(APPEND includes "#include \"${relative}\"\n")
  endforeach()
  set(batch ${CMAKE_CURRENT_BINARY_DIR}/${target}_batch${number}.cc)
  file(CONFIGURE OUTPUT ${batch} CONTENT "${includes}")
  target_sources(${target} PRIVATE ${batch})
  set_source_files_properties(${ARGN} PROPERTIES HEADER_FILE_ONLY ON)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # It takes an included file for a header, where a file-local member would be a mistake. Its
    # guesses at overflows depend on what is inlined, and so on which files happen to meet.
    set_source_files_properties(${batch} PROPERTIES COMPILE_OPTIONS
      "-Wno-subobject-linkage;-Wno-stringop-overflow;-Wno-stringop-overread;-Wno-array-bounds")
  endif()
endfunction()

# Puts each file into the first batch that can take it.
function(binrelay_batch_sources target)
  binrelay_header_names(${target} header_names)
  get_target_property(sources ${target} SOURCES)
  set(last 0)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    binrelay_read_code(${source} code)
    binrelay_local_names("${code}" locals)
    binrelay_must_stay_alone(${source} "${code}" locals header_names is_alone)
    if(is_alone)
      continue()
    endif()
    binrelay_mentioned_names("${code}" mentions)
    foreach(batch RANGE ${last})
      list(LENGTH files_${batch} size)
      binrelay_overlap(locals mentions_${batch} disturbs)
      binrelay_overlap(locals_${batch} mentions is_disturbed)
      if(size LESS BINRELAY_UNITY_BATCH_SIZE AND NOT disturbs AND NOT is_disturbed)
        list(APPEND files_${batch} ${source})
        list(APPEND locals_${batch} ${locals})
        list(APPEND mentions_${batch} ${mentions})
        break()
      endif()
    endforeach()
    if(files_${last})
      math(EXPR last "${last} + 1")
    endif()
  endforeach()
  foreach(batch RANGE ${last})
    if(files_${batch})
      binrelay_add_batch(${target} ${batch} ${files_${batch}})
    endif()
  endforeach()
endfunction()
