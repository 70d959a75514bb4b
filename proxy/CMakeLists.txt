file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
binrelay_library(binrelay_proxy SOURCES ${sources} PUBLIC binrelay_net binrelay_relaystore)
