binrelay_library(binrelay_net
  SOURCES
    address.cc
    channel.cc
    connection.cc
    listener.cc
    listening_socket.cc
    loop.cc
    output.cc
    tcp_transport.cc
    worker_pool.cc
  PUBLIC binrelay_protocol
  PRIVATE PkgConfig::uv)
