# The program with its manual and service, and the change stream as the library binrelay::changes.

include(GNUInstallDirs)

set(folders base bucket protocol relaystore)
set(headers ${CMAKE_INSTALL_INCLUDEDIR}/binrelay)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/binrelay)
list(TRANSFORM folders PREPEND binrelay_ OUTPUT_VARIABLE libraries)
list(APPEND libraries binrelay_schema binrelay_stream)
set_target_properties(binrelay_stream PROPERTIES EXPORT_NAME changes)
target_compile_features(binrelay_stream INTERFACE cxx_std_20)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME dev)
install(TARGETS ${libraries} EXPORT binrelay-targets INCLUDES DESTINATION ${headers})
install(DIRECTORY ${folders} DESTINATION ${headers} FILES_MATCHING PATTERN *.h PATTERN "s3*" EXCLUDE)
install(DIRECTORY apply/schema apply/stream DESTINATION ${headers}/apply FILES_MATCHING PATTERN *.h)
install(EXPORT binrelay-targets NAMESPACE binrelay:: DESTINATION ${package})
install(FILES cmake/binrelay-config.cmake DESTINATION ${package})

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
install(TARGETS binrelay)
install(FILES README.md CONTRIBUTING.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(FILES packaging/binrelay.toml packaging/alerts.yml packaging/grafana-dashboard.json
  DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
# The program prints its own man page and completions.
function(binrelay_install_printed arguments name destination)
  set(printed ${PROJECT_BINARY_DIR}/printed/${name})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/printed)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:binrelay>\" ${arguments}
                                OUTPUT_FILE \"${printed}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${printed} DESTINATION ${destination})
endfunction()
binrelay_install_printed(manual binrelay.1 ${CMAKE_INSTALL_MANDIR}/man1)
binrelay_install_printed("completions bash" binrelay ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
binrelay_install_printed("completions zsh" _binrelay ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
# The unit names the program by its path, and the prefix can change until the very install.
install(CODE "
  set(PROGRAM \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}/binrelay\")
  configure_file(\"${PROJECT_SOURCE_DIR}/packaging/binrelay.service\"
                 \"${PROJECT_BINARY_DIR}/binrelay.service\" @ONLY)")
install(FILES ${PROJECT_BINARY_DIR}/binrelay.service DESTINATION lib/systemd/system)
