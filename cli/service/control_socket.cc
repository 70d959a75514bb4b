#include "cli/service/control_socket.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <optional>

#include "base/descriptor.h"
#include "base/thread_name.h"
#include "base/wording.h"

namespace binrelay {
namespace {

// A request is its kind in one byte, and then its argument. A decision's kind is its number.
constexpr char kReload = 'r', kAcceptHistory = 'a';
// In place of kSkip's number. A relay that would ignore the argument does not know it.
constexpr char kSkipOfNamed = 's';
// A reply is one of these and a text.
constexpr char kAccepted = '+', kRefused = '-', kNoSuchSource = '?';
constexpr std::string_view kApplierSocketName = "applier.socket";
constexpr std::size_t kLongestMessage = std::size_t{16} << 20;
constexpr std::size_t kLongestRefusal = 8000;
// For a client to send its request, and again to take the reply.
constexpr std::chrono::seconds kClientsTime{5};

// A socket's path has room for about a hundred bytes, so a name stands for the open folder.
class SocketPlace {
 public:
  enum class Of { kRelay, kApplier };

  SocketPlace(Of owner, const std::string& folder)
      : folder_(open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {
    const std::string name = owner == Of::kRelay ? AbstractName() : FileName();
    name.copy(address_.sun_path, sizeof address_.sun_path - 1);
  }

  const char* path() const { return address_.sun_path; }
  const sockaddr* address() const { return reinterpret_cast<const sockaddr*>(&address_); }

 private:
  // It is no file, so that any tool can copy the data folder of a relay without a target.
  std::string AbstractName() const {
    struct stat folder{};
    fstat(folder_.get(), &folder);
    return '\0' + fmt::format("binrelay/{}/{}", folder.st_dev, folder.st_ino);
  }

  std::string FileName() const {
    return fmt::format("/proc/self/fd/{}/{}", folder_.get(), kApplierSocketName);
  }

  Descriptor folder_;
  sockaddr_un address_{.sun_family = AF_UNIX};
};

int NewSocket() { return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0); }

using Clock = std::chrono::steady_clock;

// False once the deadline has passed.
bool AwaitSocket(pollfd wanted, Clock::time_point deadline) {
  return Clock::now() < deadline && AwaitDescriptor(wanted, deadline);
}

void SendAndFinish(int socket, Bytes message, std::chrono::seconds longest) {
  const Clock::time_point deadline = Clock::now() + longest;
  while (!message.empty()) {
    if (!AwaitSocket({.fd = socket, .events = POLLOUT}, deadline)) return;
    const ssize_t sent = send(socket, message.data(), message.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0) return;
    message.remove_prefix(static_cast<std::size_t>(sent));
  }
  shutdown(socket, SHUT_WR);
}

// Empty unless the peer sends it all in good time.
std::string ReceiveAll(int socket, std::chrono::seconds longest) {
  const Clock::time_point deadline = Clock::now() + longest;
  std::string message;
  std::array<char, 4096> buffer{};
  while (message.size() < kLongestMessage &&
         AwaitSocket({.fd = socket, .events = POLLIN}, deadline)) {
    const ssize_t count = recv(socket, buffer.data(), buffer.size(), 0);
    if (count == 0) return message;
    if (count < 0) break;
    message.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return "";
}

// Nothing if the kernel does not say.
std::optional<uid_t> UserAtOtherEnd(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  return peer.uid;
}

// Anyone can reach an abstract name, so a stranger is turned away before it can keep others
// waiting.
std::string Reply(int socket, const ControlSocket::Handler& handler) {
  const std::optional<uid_t> user = UserAtOtherEnd(socket);
  if (user != 0U && user != geteuid())
    return kRefused + std::string("only the relay's own user and root may control it");
  const Result<std::string> answer = handler(ReceiveAll(socket, kClientsTime));
  if (answer.ok()) return kAccepted + *answer;
  const bool is_unknown = answer.status().code() == Status::Code::kNotFound;
  return (is_unknown ? kNoSuchSource : kRefused) +
         Abbreviate(answer.status().ToString(), kLongestRefusal);
}

// Ends when the listener is shut down.
void Serve(int listener, const ControlSocket::Handler& handler) {
  NameThisThread("control");
  while (true) {
    const Descriptor client(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC));
    if (client.get() < 0 && errno == EINVAL) return;
    if (client.get() < 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));  // Out of descriptors.
      continue;
    }
    SendAndFinish(client.get(), Reply(client.get(), handler), kClientsTime);
  }
}

Status MalformedRequest() { return Status::Io("malformed request"); }

Result<std::string> AnswerForRelay(const std::string& request, Control& control) {
  if (request.starts_with(kReload)) return control.Reload();
  const std::size_t blank = request.find(' ');
  if (!request.starts_with(kAcceptHistory) || blank == std::string::npos) return MalformedRequest();
  TRY_ASSIGN(const StartPoint start, StartPoint::Parse(request.substr(blank + 1)));
  return control.AcceptHistory(request.substr(1, blank - 1), start);
}

Result<std::string> AnswerForApplier(const std::string& request, const std::string& source,
                                     Control& control) {
  const auto kind = request.starts_with(kSkipOfNamed)
                        ? Decision::Kind::kSkip
                        : static_cast<Decision::Kind>(ByteReader(request).U8());
  if (request.empty() || kind > Decision::Kind::kRecopy) return MalformedRequest();
  return control.Decide(source, {kind, request.substr(1)});
}

Result<std::string> Exchange(int socket, Bytes request, std::chrono::seconds patience) {
  SendAndFinish(socket, request, patience);
  const std::string reply = ReceiveAll(socket, patience);
  if (reply.empty()) return Status::Io("the relay does not answer");
  if (reply.starts_with(kAccepted)) return reply.substr(1);
  return reply.starts_with(kNoSuchSource) ? Status::NotFound(reply.substr(1))
                                          : Status::Io(reply.substr(1));
}

// Anyone can also take an abstract name, so the answer counts only from one who could be the relay.
Result<std::string> AskRelay(const std::string& data_dir, Bytes request) {
  const SocketPlace place(SocketPlace::Of::kRelay, data_dir);
  const Descriptor socket(NewSocket());
  if (connect(socket.get(), place.address(), sizeof(sockaddr_un)) != 0)
    return Status::NotFound("no relay is running on " + data_dir);
  struct stat folder{};
  stat(data_dir.c_str(), &folder);
  const std::optional<uid_t> relay = UserAtOtherEnd(socket.get());
  if (relay != geteuid() && (geteuid() != 0 || relay != folder.st_uid)) {
    return Status::NotFound("the relay on " + data_dir +
                            " runs as another user; run this command as that user");
  }
  // A new source may first have to take up its archive.
  return Exchange(socket.get(), request, std::chrono::minutes(10));
}

}  // namespace

Result<std::unique_ptr<ControlSocket>> ControlSocket::ForRelay(const std::string& data_dir,
                                                               Control& control) {
  const SocketPlace place(SocketPlace::Of::kRelay, data_dir);
  Descriptor listener(NewSocket());
  if (bind(listener.get(), place.address(), sizeof(sockaddr_un)) != 0 ||
      listen(listener.get(), 8) != 0)
    return Status::FromErrno(errno, "cannot open the control socket");
  return std::make_unique<ControlSocket>(
      listener.Release(),
      [&control](const std::string& request) { return AnswerForRelay(request, control); });
}

Result<std::unique_ptr<ControlSocket>> ControlSocket::ForApplier(const std::string& folder,
                                                                 const std::string& source,
                                                                 Control& control) {
  const SocketPlace place(SocketPlace::Of::kApplier, folder);
  Descriptor listener(NewSocket());
  unlink(place.path());
  if (bind(listener.get(), place.address(), sizeof(sockaddr_un)) != 0 ||
      chmod(place.path(), S_IRUSR | S_IWUSR) != 0 || listen(listener.get(), 8) != 0) {
    return Status::FromErrno(errno,
                             fmt::format("cannot listen on {}/{}", folder, kApplierSocketName));
  }
  return std::make_unique<ControlSocket>(listener.Release(),
                                         [source, &control](const std::string& request) {
                                           return AnswerForApplier(request, source, control);
                                         });
}

ControlSocket::ControlSocket(int listener, Handler handler)
    : listener_(listener), thread_(Serve, listener, std::move(handler)) {}

ControlSocket::~ControlSocket() {
  shutdown(listener_, SHUT_RDWR);
  thread_.join();
  close(listener_);
}

Result<std::string> SendReload(const std::string& data_dir) {
  return AskRelay(data_dir, {&kReload, 1});
}

Result<std::string> SendAcceptance(const std::string& data_dir, const std::string& source,
                                   const StartPoint& start) {
  return AskRelay(data_dir, fmt::format("{}{} {}", kAcceptHistory, source, start.ToString()));
}

Result<std::string> SendDecision(const std::string& folder, const Decision& decision) {
  const SocketPlace place(SocketPlace::Of::kApplier, folder);
  const Descriptor socket(NewSocket());
  if (connect(socket.get(), place.address(), sizeof(sockaddr_un)) != 0) {
    if (errno == EACCES)
      return Status::Io("only the owner of " + folder + " may control its applier");
    return Status::Io("no applier is running on " + folder);
  }
  const bool is_named = decision.kind == Decision::Kind::kSkip && !decision.argument.empty();
  const char kind = is_named ? kSkipOfNamed : static_cast<char>(decision.kind);
  return Exchange(socket.get(), kind + decision.argument, std::chrono::seconds(30));
}

}  // namespace binrelay
