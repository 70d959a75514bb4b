// libmicrohttpd speaks HTTP, in a fixed amount of memory for each connection. Its own timeout
// starts again with every byte, and when it is full it takes no new client. So we drive it from
// our own loop, which gives each connection a deadline and makes room by closing the oldest.

#include "cli/monitor/http.h"

#include <microhttpd.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <deque>
#include <thread>

#include "base/c_handle.h"
#include "base/thread_name.h"
#include "net/listening_socket.h"

namespace binrelay {
namespace {

constexpr std::size_t kConnectionBytes = std::size_t{64} << 10;
constexpr std::chrono::seconds kConnectionLifetime{10};

// Most of the descriptors are left for the store, the source and the replicas.
std::size_t MaxHttpConnections() {
  constexpr rlim_t kMost = 128, kShare = 8;
  rlimit files{.rlim_cur = RLIM_INFINITY, .rlim_max = RLIM_INFINITY};
  getrlimit(RLIMIT_NOFILE, &files);
  return std::clamp<rlim_t>(files.rlim_cur / kShare, 1, kMost);
}

HttpPage PageFor(const HttpPages& pages, std::string_view method, const std::string& path) {
  if (method != "GET" && method != "HEAD") return {.status = MHD_HTTP_METHOD_NOT_ALLOWED};
  const auto found = pages.find(path);
  if (found == pages.end()) return {.status = MHD_HTTP_NOT_FOUND};
  try {
    return found->second();
  } catch (const std::exception&) {  // It must not unwind the library's C code.
    return {.status = MHD_HTTP_INTERNAL_SERVER_ERROR};
  }
}

MHD_Result QueueReply(MHD_Connection* connection, HttpPage page) {
  const CHandle<MHD_Response, MHD_destroy_response> reply(
      MHD_create_response_from_buffer(page.body.size(), page.body.data(), MHD_RESPMEM_MUST_COPY));
  if (!reply) return MHD_NO;
  const auto add = [&](const char* name, const char* value) {
    MHD_add_response_header(reply.get(), name, value);
  };
  add("Connection", "close");
  add("Cache-Control", "no-store");
  add("X-Content-Type-Options", "nosniff");
  add("Content-Security-Policy",
      "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; "
      "connect-src 'self'; img-src data:");
  if (!page.type.empty()) add("Content-Type", page.type.c_str());
  if (page.status == MHD_HTTP_METHOD_NOT_ALLOWED) add("Allow", "GET, HEAD");
  return MHD_queue_response(connection, static_cast<unsigned>(page.status), reply.get());
}

// Called as soon as the headers have come. Replying now means that a body is never read.
MHD_Result OnHttpRequest(void* pages, MHD_Connection* connection, const char* path,
                         const char* method, const char* /*version*/, const char* /*body*/,
                         std::size_t* /*body_size*/, void** /*state*/) {
  return QueueReply(connection, PageFor(*static_cast<const HttpPages*>(pages), method, path));
}

}  // namespace

// After Start(), only its own thread uses it.
class HttpServer::Daemon {
 public:
  Daemon(ListeningSocket listener, HttpPages pages)
      : pages_(std::move(pages)), listener_(std::move(listener)) {}
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;
  ~Daemon() {
    if (!thread_.joinable()) return;
    is_stopping_ = true;
    shutdown(listener_.descriptor(), SHUT_RDWR);  // Ends the thread's poll().
    thread_.join();
  }

  Status Start(const Address& address) {
    // The kernel then gives up on a reply that nobody takes, also after the connection is closed.
    const auto milliseconds = static_cast<int>(kConnectionLifetime / std::chrono::milliseconds(1));
    setsockopt(listener_.descriptor(), IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds,
               sizeof milliseconds);
    constexpr int kLenient = -1;  // Some health checks send no Host header.
    library_.reset(MHD_start_daemon(
        MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET, 0, nullptr, nullptr, &OnHttpRequest, &pages_,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, kConnectionBytes, MHD_OPTION_STRICT_FOR_CLIENT,
        kLenient, MHD_OPTION_NOTIFY_CONNECTION, &OnOpenOrClose, this, MHD_OPTION_END));
    if (!library_) return Status::Io("cannot start the HTTP server on " + address.ToString());
    thread_ = std::thread([this] { Run(); });
    return Status::Ok();
  }

  std::uint16_t Port() const { return listener_.Port(); }

 private:
  using Clock = std::chrono::steady_clock;

  struct Client {
    int socket;
    Clock::time_point deadline;
  };

  static void OnOpenOrClose(void* self, MHD_Connection* connection, void** /*state*/,
                            MHD_ConnectionNotificationCode change) {
    std::deque<Client>& clients = static_cast<Daemon*>(self)->clients_;
    const int socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    if (change == MHD_CONNECTION_NOTIFY_STARTED) {
      clients.push_back({socket, Clock::now() + kConnectionLifetime});
    } else {
      std::erase_if(clients, [&](const Client& client) { return client.socket == socket; });
    }
  }

  // A turn accepts one connection at most. So in a flood, a request that has arrived is answered
  // long before its connection becomes the oldest.
  void Run() {
    NameThisThread("http");
    const int sockets = MHD_get_daemon_info(library_.get(), MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    while (!is_stopping_) {
      std::array<pollfd, 2> watched{{{listener_.descriptor(), POLLIN, 0}, {sockets, POLLIN, 0}}};
      poll(watched.data(), watched.size(), MillisecondsToWait());
      if ((watched[0].revents & POLLIN) != 0) Accept();
      while (!clients_.empty() && clients_.front().deadline <= Clock::now()) DropOldest();
      MHD_run(library_.get());
    }
  }

  int MillisecondsToWait() {
    // The library has no timeouts here, so it asks for one only when it has work left over.
    MHD_UNSIGNED_LONG_LONG asked = 0;
    if (MHD_get_timeout(library_.get(), &asked) == MHD_YES) return 0;
    if (clients_.empty()) return -1;
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(clients_.front().deadline - Clock::now());
    return std::max(0, static_cast<int>(left.count()));
  }

  void Accept() {
    sockaddr_storage storage{};
    auto* const peer = reinterpret_cast<sockaddr*>(&storage);
    socklen_t size = sizeof storage;
    const int socket = accept4(listener_.descriptor(), peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket >= 0) {
      if (clients_.size() >= max_clients_) DropOldest();
      MHD_add_connection(library_.get(), socket, peer, size);  // Closes the socket if it fails.
    } else if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
      // The connection stays queued, so without a pause this loop would spin.
      if (!clients_.empty()) return DropOldest();
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }

  // The library finds the connection ended, and closes the socket.
  void DropOldest() {
    shutdown(clients_.front().socket, SHUT_RDWR);
    clients_.pop_front();
  }

  HttpPages pages_;
  const std::size_t max_clients_ = MaxHttpConnections();
  ListeningSocket listener_;
  std::deque<Client> clients_;  // Oldest first. Must outlive the library, which reports each close.
  CHandle<MHD_Daemon, MHD_stop_daemon> library_;
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

HttpServer::HttpServer() = default;
HttpServer::~HttpServer() = default;

Result<std::unique_ptr<HttpServer>> HttpServer::Start(const Address& address,
                                                      const HttpPages& pages) {
  Result<ListeningSocket> listener = ListeningSocket::Open(address);
  if (!listener.ok())
    return Status::Io("cannot listen for HTTP on " + std::string(listener.status().message()));
  auto server = std::make_unique<HttpServer>();
  server->daemon_ = std::make_unique<Daemon>(*std::move(listener), pages);
  TRY(server->daemon_->Start(address));
  server->address_ = {address.host, server->daemon_->Port()};
  return server;
}

}  // namespace binrelay
