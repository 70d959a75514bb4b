#include "cli/service/control.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include "base/thread_name.h"

namespace binrelay {
namespace {

// A request is a decision's number in one byte and its argument. A reply is one of these and a
// text.
constexpr char kAccepted = '+', kRefused = '-';
// In place of kSkip's number. A relay that would ignore the argument does not know it.
constexpr char kSkipOfNamed = 's';
constexpr std::string_view kSocketName = "applier.socket";
constexpr std::size_t kLongestMessage = std::size_t{16} << 20;

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }
  int Release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

// A socket's path has room for about a hundred bytes, so it goes through the open folder.
class SocketPlace {
 public:
  explicit SocketPlace(const std::string& folder)
      : folder_(open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {
    // Not format_to(), which newer versions of Clang cannot link with a fmt that GCC has built.
    fmt::format("/proc/self/fd/{}/{}", folder_.get(), kSocketName)
        .copy(address_.sun_path, sizeof address_.sun_path - 1);
  }

  const char* path() const { return address_.sun_path; }
  const sockaddr* address() const { return reinterpret_cast<const sockaddr*>(&address_); }

 private:
  Descriptor folder_;
  sockaddr_un address_{.sun_family = AF_UNIX};
};

int NewSocket() { return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0); }

void SendAndFinish(int socket, Bytes message) {
  for (ssize_t sent = 0; !message.empty() && sent >= 0;) {
    sent = send(socket, message.data(), message.size(), MSG_NOSIGNAL);
    message.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(sent, 0)));
  }
  shutdown(socket, SHUT_WR);
}

// Empty unless the peer sends it all in good time.
std::string ReceiveAll(int socket, std::chrono::seconds longest) {
  const timeval patience{.tv_sec = longest.count()};
  setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  std::string message;
  std::array<char, 4096> buffer{};
  while (message.size() < kLongestMessage) {
    const ssize_t count = recv(socket, buffer.data(), buffer.size(), 0);
    if (count == 0) return message;
    if (count < 0) break;
    message.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return "";
}

Result<std::string> Answer(int socket, Applier& applier) {
  const std::string request = ReceiveAll(socket, std::chrono::seconds(5));
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
      (peer.uid != 0 && peer.uid != geteuid())) {
    return Status::Io("only the data folder's owner may steer the applier");
  }
  const auto kind = request.starts_with(kSkipOfNamed)
                        ? Decision::Kind::kSkip
                        : static_cast<Decision::Kind>(ByteReader(request).U8());
  if (request.empty() || kind > Decision::Kind::kRecopy) return Status::Io("malformed request");
  return applier.Decide({kind, request.substr(1)});
}

// Ends when the listener is shut down.
void Serve(int listener, Applier& applier) {
  NameThisThread("control");
  while (true) {
    const Descriptor client(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC));
    if (client.get() < 0 && errno == EINVAL) return;
    if (client.get() < 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));  // Out of descriptors.
      continue;
    }
    const Result<std::string> answer = Answer(client.get(), applier);
    SendAndFinish(client.get(),
                  answer.ok() ? kAccepted + *answer : kRefused + answer.status().ToString());
  }
}

}  // namespace

Result<std::unique_ptr<ControlServer>> ControlServer::Start(const std::string& folder,
                                                            Applier& applier) {
  const SocketPlace place(folder);
  Descriptor listener(NewSocket());
  unlink(place.path());
  if (bind(listener.get(), place.address(), sizeof(sockaddr_un)) != 0 ||
      chmod(place.path(), S_IRUSR | S_IWUSR) != 0 || listen(listener.get(), 8) != 0) {
    return Status::FromErrno(errno, fmt::format("cannot listen on {}/{}", folder, kSocketName));
  }
  return std::make_unique<ControlServer>(listener.Release(), applier);
}

ControlServer::ControlServer(int listener, Applier& applier)
    : listener_(listener), thread_(Serve, listener, std::ref(applier)) {}

ControlServer::~ControlServer() {
  shutdown(listener_, SHUT_RDWR);
  thread_.join();
  close(listener_);
}

Result<std::string> SendDecision(const std::string& folder, const Decision& decision) {
  const SocketPlace place(folder);
  const Descriptor socket(NewSocket());
  if (connect(socket.get(), place.address(), sizeof(sockaddr_un)) != 0) {
    if (errno == EACCES)
      return Status::Io("only the owner of " + folder + " may steer its applier");
    return Status::Io("no applier is running on " + folder);
  }
  const bool is_named = decision.kind == Decision::Kind::kSkip && !decision.argument.empty();
  SendAndFinish(socket.get(),
                (is_named ? kSkipOfNamed : static_cast<char>(decision.kind)) + decision.argument);
  const std::string reply = ReceiveAll(socket.get(), std::chrono::seconds(30));
  if (reply.starts_with(kAccepted)) return reply.substr(1);
  return Status::Io(reply.empty() ? "the relay does not answer" : reply.substr(1));
}

}  // namespace binrelay
