# Run by cpack on the files that it has gathered. The debug info would make the package four times
# as large. The symbol table stays, so the trace of a crash still names each function.

file(GLOB_RECURSE binaries ${CPACK_TEMPORARY_DIRECTORY}/*)
list(FILTER binaries INCLUDE REGEX "/bin/binrelay$|\\.a$")
execute_process(COMMAND ${CPACK_BINRELAY_STRIP} --strip-debug ${binaries} COMMAND_ERROR_IS_FATAL ANY)
