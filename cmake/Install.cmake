# The program, and the change stream as the library binrelay::changes.

include(GNUInstallDirs)

set(folders base protocol net relaystore apply)
set(headers ${CMAKE_INSTALL_INCLUDEDIR}/binrelay)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/binrelay)
list(TRANSFORM folders PREPEND binrelay_ OUTPUT_VARIABLE libraries)
set_target_properties(binrelay_apply PROPERTIES EXPORT_NAME changes)
target_compile_features(binrelay_apply INTERFACE cxx_std_20)

install(TARGETS binrelay)
install(TARGETS ${libraries} EXPORT binrelay-targets INCLUDES DESTINATION ${headers})
install(DIRECTORY ${folders} DESTINATION ${headers} FILES_MATCHING PATTERN *.h)
install(EXPORT binrelay-targets NAMESPACE binrelay:: DESTINATION ${package})
install(FILES cmake/binrelay-config.cmake DESTINATION ${package})
