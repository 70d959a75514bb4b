// The HTTP port of a real relay, under clients that are endless, slow or many.

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "tests/e2e/operate/observing.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

using testing::AllOf;
using testing::AnyOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

// Far more than the limits and the kernel's buffers together.
constexpr std::size_t kEndlessBytes = std::size_t{256} << 20;

std::string RepeatedText(const std::string& text, std::size_t bytes) {
  std::string all;
  while (all.size() < bytes) all += text;
  return all;
}

// Returns whether the peer hung up before it had been sent kEndlessBytes.
bool IsCutOff(const Socket& socket, const std::string& start, const std::string& filler) {
  const std::string block = RepeatedText(filler, 64 << 10);
  socket.Send(start);
  for (std::size_t sent = 0; sent < kEndlessBytes; sent += block.size()) {
    if (!socket.Send(block)) return true;
  }
  return false;
}

class HttpLimitsTest : public testing::Test {
 protected:
  Socket Connect() const {
    const std::string address = relay_.http_address();
    return Socket::Connect(std::stoi(address.substr(address.find(':') + 1)));
  }

  std::string ReplyTo(const std::string& request) const {
    const Socket socket = Connect();
    socket.Send(request);
    return socket.ReceiveUntilClosed();
  }

  std::vector<Socket> ConnectMany(int count, const std::string& request) const {
    std::vector<Socket> sockets;
    for (; count > 0; --count) sockets.emplace_back(Connect()).Send(request);
    return sockets;
  }

  std::string ProcPath(const std::string& name) {
    return "/proc/" + std::to_string(relay_.process().pid()) + "/" + name;
  }

  long PeakMebibytes() {
    const std::string status = ReadFile(ProcPath("status"));
    return std::stol(status.substr(status.find("VmHWM:") + 6)) >> 10;
  }

  long Descriptors() {
    return std::distance(std::filesystem::directory_iterator(ProcPath("fd")), {});
  }

  void ExpectAnswers() const {
    EXPECT_EQ(relay_.HttpGet("/healthz"), "alive\n");
    EXPECT_THAT(relay_.HttpGet("/metrics"), HasSubstr("binrelay_build_info"));
  }

  Relay& relay() { return relay_; }

 private:
  Port no_source_;
  Relay relay_{Endpoint{.port = no_source_.number()}};
};

TEST_F(HttpLimitsTest, OrdinaryRequestsGetTheirStatusAndHeaders) {
  const auto has_headers = AllOf(HasSubstr("\r\nCache-Control: no-store\r\n"),
                                 HasSubstr("\r\nX-Content-Type-Options: nosniff\r\n"),
                                 HasSubstr("\r\nContent-Security-Policy: default-src 'none'; "),
                                 HasSubstr("\r\nConnection: close\r\n"));
  EXPECT_THAT(RawHttpReply(relay(), "GET", "/healthz?from=probe"),
              AllOf(StartsWith("HTTP/1.1 200"), has_headers, EndsWith("\r\n\r\nalive\n"),
                    HasSubstr("\r\nContent-Type: text/plain; charset=utf-8\r\n")));
  EXPECT_THAT(RawHttpReply(relay(), "HEAD", "/healthz"),
              AllOf(StartsWith("HTTP/1.1 200"), HasSubstr("\r\nContent-Length: 6\r\n"),
                    EndsWith("\r\n\r\n")));
  EXPECT_THAT(RawHttpReply(relay(), "GET", "/readyz"), StartsWith("HTTP/1.1 503"));
  EXPECT_THAT(RawHttpReply(relay(), "GET", "/absent"),
              AllOf(StartsWith("HTTP/1.1 404"), has_headers));
  EXPECT_THAT(
      RawHttpReply(relay(), "POST", "/status"),
      AllOf(StartsWith("HTTP/1.1 405"), has_headers, HasSubstr("\r\nAllow: GET, HEAD\r\n")));
  for (const std::string version : {"1.0", "1.1"}) {
    EXPECT_THAT(ReplyTo("GET /healthz HTTP/" + version + "\r\n\r\n"), EndsWith("alive\n"));
  }
}

TEST_F(HttpLimitsTest, HeadersAreTakenUpToTheLimit) {
  const auto with_cookie = [](std::size_t bytes) {
    return "GET /healthz HTTP/1.1\r\nCookie: a=" + std::string(bytes, 'b') + "\r\n\r\n";
  };
  EXPECT_THAT(ReplyTo(with_cookie(16 << 10)), EndsWith("alive\n"));
  EXPECT_THAT(ReplyTo(with_cookie(64 << 10)), StartsWith("HTTP/1.1 431"));
  EXPECT_THAT(ReplyTo("GET /" + std::string(64 << 10, 'a') + " HTTP/1.1\r\n\r\n"),
              StartsWith("HTTP/1.1 414"));
}

TEST_F(HttpLimitsTest, EndlessRequestsAreCutOffAndTakeNoMemory) {
  const std::string get = "GET /healthz HTTP/1.1\r\nHost: relay\r\n";
  const std::string post = "POST /status HTTP/1.1\r\nHost: relay\r\n";
  const std::string long_body = "Content-Length: 999999999999\r\n\r\n";
  const std::string chunked = "Transfer-Encoding: chunked\r\n\r\n";
  const std::vector<std::pair<std::string, std::string>> requests = {
      {"", "G"},
      {"", "\r\n"},
      {"GET /", "a"},
      {"GET /healthz?", "a=b&"},
      {get + "X: ", "a"},
      {get, "X: a\r\n"},
      {get + "X: a\r\n", " folded\r\n"},
      {get + long_body, "a"},
      {post + long_body, "a"},
      {get + chunked, "1\r\na\r\n"},
      {post + chunked, "1\r\na\r\n"},
      {post + chunked + "0\r\n", "Trailer: a\r\n"},
      {"", get + "Connection: keep-alive\r\n\r\n"}};
  ExpectAnswers();
  const long before = PeakMebibytes();
  for (const auto& [start, filler] : requests) {
    EXPECT_TRUE(IsCutOff(Connect(), start, filler)) << start << filler;
  }
  EXPECT_LT(PeakMebibytes() - before, 16);
  ExpectAnswers();
}

TEST_F(HttpLimitsTest, RangesDoNotMultiplyAPage) {
  const std::string reply =
      ReplyTo("GET / HTTP/1.1\r\nRange: bytes=" + RepeatedText("0-,", 8000) + "0-\r\n\r\n");
  ASSERT_THAT(reply.substr(0, 100), StartsWith("HTTP/1.1 200"));
  EXPECT_TRUE(reply.substr(reply.find("\r\n\r\n") + 4) == relay().HttpGet("/"));
}

TEST_F(HttpLimitsTest, AConnectionServesOneRequest) {
  const std::string reply =
      ReplyTo(RepeatedText("GET /healthz HTTP/1.1\r\nConnection: keep-alive\r\n\r\n", 4000));
  EXPECT_THAT(reply, EndsWith("alive\n"));
  EXPECT_EQ(reply.rfind("HTTP/1.1 "), 0U);
}

TEST_F(HttpLimitsTest, SlowClientsHoldUpNobodyAndAreDroppedAtTheDeadline) {
  const Socket silent = Connect();
  const std::vector<Socket> slow = ConnectMany(40, "GET /healthz HTTP/1.1\r\nX: ");
  ExpectAnswers();
  slow.front().Send("a\r\n\r\n");  // It is still connected, so the answers did not wait for it.
  EXPECT_THAT(slow.front().ReceiveUntilClosed(), EndsWith("alive\n"));

  // At this rate the limit on size is hours away.
  WaitUntil("a client that keeps sending is dropped", [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    return !slow.back().Send("a");
  });
  EXPECT_EQ(silent.ReceiveUntilClosed(), "");
}

TEST_F(HttpLimitsTest, ManyClientsTakeFewDescriptorsAndLittleMemory) {
  ExpectAnswers();
  const long descriptors = Descriptors();
  const long mebibytes = PeakMebibytes();
  // Idle, stuck in long headers, and never reading the reply.
  for (const std::string& request :
       {std::string(), "GET / HTTP/1.1\r\nX: " + std::string(30'000, 'a'),
        std::string("GET / HTTP/1.1\r\n\r\n")}) {
    const std::vector<Socket> crowd = ConnectMany(800, request);
    ExpectAnswers();
    EXPECT_LE(Descriptors() - descriptors, 128 + 8);  // The rest of the relay opens a few.
  }
  EXPECT_LT(PeakMebibytes() - mebibytes, 32);
}

TEST_F(HttpLimitsTest, ARelayWithFewDescriptorsKeepsMostForItsWork) {
  const TempDir folder;
  const Port no_source, listen, http;
  Daemon limited("binrelay with 128 descriptors");
  limited.Start({{"prlimit", "--nofile=128", RelayProgram(), "serve", "--source",
                  Endpoint{.port = no_source.number()}.Url(), "--data-dir", folder / "data",
                  "--listen", listen.address(), "--http", http.address(), "--loops", "1"}},
                [&] { return IsListening(http.number()); });
  std::vector<Socket> crowd;
  while (crowd.size() < 300) crowd.push_back(Socket::Connect(http.number()));
  EXPECT_EQ(RunBinrelay({"status", "--http", http.address()}).status, 0);
  const std::string open = "/proc/" + std::to_string(limited.process().pid()) + "/fd";
  EXPECT_LT(std::distance(std::filesystem::directory_iterator(open), {}), 96);
  EXPECT_EQ(limited.End(SIGTERM), 0);
}

TEST_F(HttpLimitsTest, ItAnswersAgainAfterDescriptorsRanOut) {
  ExpectAnswers();
  rlimit usual{};
  ASSERT_EQ(prlimit(relay().process().pid(), RLIMIT_NOFILE, nullptr, &usual), 0);
  const rlimit none{3, usual.rlim_max};
  ASSERT_EQ(prlimit(relay().process().pid(), RLIMIT_NOFILE, &none, nullptr), 0);
  const std::vector<Socket> waiting = ConnectMany(3, "GET /healthz HTTP/1.1\r\n\r\n");
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  ASSERT_EQ(prlimit(relay().process().pid(), RLIMIT_NOFILE, &usual, nullptr), 0);
  EXPECT_THAT(waiting.back().ReceiveUntilClosed(), EndsWith("alive\n"));
}

TEST_F(HttpLimitsTest, SigtermDoesNotWaitForASlowClient) {
  const Socket slow = Connect();
  slow.Send("GET /healthz HTTP/1.1\r\nX: ");
  ExpectAnswers();
  relay().process().Signal(SIGTERM);
  WaitUntil("the relay ends", [&] {
    slow.Send("a");
    return !relay().process().IsRunning();
  });
}

// What `binrelay status` says of a server that behaves like `serve`.
std::string StatusErrorFrom(const std::function<void(const Socket&)>& serve) {
  const Port port;
  const Socket listener = Socket::TryListen(port.number()).value();
  const std::jthread server([&] {
    if (const std::optional<Socket> client = listener.Accept()) serve(*client);
  });
  const Outcome outcome = RunBinrelay({"status", "--http", port.address()});
  listener.Shutdown();
  EXPECT_EQ(outcome.status, 1);
  return outcome.err;
}

TEST_F(HttpLimitsTest, StatusGivesUpOnAnEndlessReply) {
  EXPECT_THAT(StatusErrorFrom([](const Socket& client) {
                EXPECT_TRUE(IsCutOff(client, "HTTP/1.1 200 OK\r\n\r\n", "["));
              }),
              HasSubstr("is larger than 32 MiB"));
  // Newer releases of libcurl have a lower limit of their own for headers.
  EXPECT_THAT(StatusErrorFrom([](const Socket& client) {
                const std::string header = "X: " + std::string(10'000, 'a') + "\r\n";
                EXPECT_TRUE(IsCutOff(client, "HTTP/1.1 200 OK\r\n", header));
              }),
              AnyOf(HasSubstr("is larger than 32 MiB"), HasSubstr("nothing answers")));
  EXPECT_THAT(StatusErrorFrom([](const Socket& client) {
                client.Send("HTTP/1.1 200 OK\r\n\r\n");
                while (client.Send(" "))
                  std::this_thread::sleep_for(std::chrono::milliseconds(200));
              }),
              HasSubstr("did not finish its reply in 10 s"));
}

TEST_F(HttpLimitsTest, StatusUsesNoProxy) {
  const Port dead_proxy;
  const Outcome outcome = RunCommand(
      {.arguments = {RelayProgram(), "status", "--http", relay().http_address()},
       .environment = {"http_proxy=http://" + dead_proxy.address(),
                       "ALL_PROXY=http://" + dead_proxy.address(), "no_proxy=", "NO_PROXY="}});
  EXPECT_THAT(CheckedOutput(outcome), HasSubstr("connecting"));
}

}  // namespace
}  // namespace binrelay::harness
