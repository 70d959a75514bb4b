# Run by cpack on the files that it has gathered. Debian compresses man pages, and its zsh looks for
# a package's completions in vendor-completions.

file(GLOB_RECURSE files ${CPACK_TEMPORARY_DIRECTORY}/*)
foreach(path IN LISTS files)
  if(path MATCHES "/man/man1/[^/]+\\.1$")
    execute_process(COMMAND gzip -9n ${path} COMMAND_ERROR_IS_FATAL ANY)
  elseif(path MATCHES "^(.*/zsh)/site-functions/_binrelay$")
    file(RENAME ${CMAKE_MATCH_1}/site-functions ${CMAKE_MATCH_1}/vendor-completions)
  endif()
endforeach()
