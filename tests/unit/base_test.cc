// The parts of base/ that have logic of their own.

#include <cstdio>
#include <limits>

#include "base/checksum.h"
#include "base/crypto.h"
#include "base/notifier.h"
#include "base/repeats.h"
#include "base/tls.h"
#include "relaystore/posix_file_system.h"
#include "tests/support/sim_scheduler.h"
#include "tests/unit/checks.h"

namespace binrelay::test {
namespace {

using namespace std::chrono_literals;
using Code = Status::Code;

TEST(BytesTest, IntegersAreReadBackAtEveryWidth) {
  for (unsigned bit = 0; bit < 64; ++bit) {
    const std::uint64_t power = std::uint64_t{1} << bit;
    for (const std::uint64_t value : {power - 1, power, ~power, power + 250}) {
      std::string bytes;
      ByteWriter(bytes).Varint(value).Lenenc(value).Varint(ZigZag(value));
      ByteReader in(bytes);
      EXPECT_EQ(in.Varint(), value);
      EXPECT_EQ(in.Lenenc(), value);
      EXPECT_EQ(UnZigZag(in.Varint()), value);
      EXPECT_TRUE(in.finished());
    }
  }
}

TEST(BytesTest, AReaderThatFailsStaysFailed) {
  ByteReader in("abc");
  EXPECT_EQ(in.U32(), 0U);
  EXPECT_EQ(in.U8(), 0U);
  EXPECT_FALSE(in.ok());
  const std::string endless(20, '\xff');
  for (const auto read : {&ByteReader::Varint, &ByteReader::Lenenc}) {
    ByteReader wrong(endless);
    EXPECT_TRUE((wrong.*read)() == 0 && !wrong.ok());
  }
}

TEST(ChecksumTest, MatchesThePublishedValues) {
  EXPECT_EQ(Crc32("123456789"), 0xcbf43926U);
  EXPECT_EQ(Xxh3(""), 0x2d06800538d394c2U);
}

TEST(TextTest, NumbersHexAndPieces) {
  EXPECT_EQ(ParseUnsigned("18446744073709551615"), std::numeric_limits<std::uint64_t>::max());
  for (const Bytes text : {"", "-1", "+1", " 1", "1 ", "0x1", "18446744073709551616"}) {
    EXPECT_FALSE(ParseUnsigned(text)) << text;
  }
  EXPECT_EQ(FromHex("fF0a"), "\xff\n");
  EXPECT_FALSE(FromHex("abc") || FromHex("0g"));
  EXPECT_EQ(Split(",a,,b", ','), (std::vector<Bytes>{"", "a", "", "b"}));
  EXPECT_EQ(Join({"", "a", ""}, "-"), "-a-");
  EXPECT_EQ(Trim("\t a b\r\n"), "a b");
  EXPECT_EQ(Printable("a\n\x1b[0m\x7f\xc3\xa9"), "a\\x0a\\x1b[0m\\x7f\xc3\xa9");
  EXPECT_TRUE(StartsWithIgnoreCase("Show", "sH") && !StartsWithIgnoreCase("s", "sh"));
}

TEST(TimeTest, ReadsDatesZonesAndSeconds) {
  const std::vector<std::pair<Bytes, Bytes>> cases = {
      {"2024-02-29", "2024-02-29T00:00:00.000000Z"},
      {" 2024-03-01 12:30 ", "2024-03-01T12:30:00.000000Z"},
      {"2024-03-01T12:30:45.5Z", "2024-03-01T12:30:45.500000Z"},
      {"2024-03-01t12:30:45.123456789z", "2024-03-01T12:30:45.123456Z"},
      {"2024-03-01T01:00:00+05:30", "2024-02-29T19:30:00.000000Z"},
      {"2024-12-31 23:00:00 -0100", "2025-01-01T00:00:00.000000Z"},
      {"2024-03-01T12:00:00+02", "2024-03-01T10:00:00.000000Z"},
      {"1969-12-31T23:59:59.25", "1969-12-31T23:59:59.250000Z"},
      {"1700000000.25", "2023-11-14T22:13:20.250000Z"}};
  for (const auto& [text, expected] : cases) {
    EXPECT_EQ(FormatTime(ParseTime(text).value_or(WallTime())), expected);
  }
  for (const Bytes text : {"", "now", "2023-02-29", "2024-13-01", "2024-3-1", "2024-03-01T",
                           "2024-03-01T24:00", "2024-03-01T12:60", "2024-03-01T12:00+1",
                           "2024-03-01T12:00 CET", "2024-03-01T12:30.5", "-5", "999999999999"}) {
    EXPECT_FALSE(ParseTime(text)) << text;
  }
}

TEST(StatusTest, ContextKeepsTheCodeAndNumber) {
  EXPECT_EQ(Status::Server(1236, "gone").In("at b.1").ToString(), "at b.1: gone (error 1236)");
  EXPECT_TRUE(Status::Ok().In("anywhere").ok());
  EXPECT_TRUE(
      Fails(Status::FromErrno(ENOENT, "open").In("x"), Code::kNotFound, "x: open: No such"));
}

TEST(TimerTest, ExpireInOrderUnlessCancelled) {
  TimerQueue queue;
  std::string fired;
  std::map<char, std::unique_ptr<Timer>> timers;
  for (const char name : Bytes("abcdef")) {
    timers[name] = queue.NewTimer([&fired, name] { fired += name; });
    timers[name]->Set(Instant(20s));
  }
  timers['c']->Set(Instant(10s));
  timers['d']->Set(kNever);
  timers['e'] = nullptr;
  timers['f']->Set(Instant(21s));
  EXPECT_EQ(queue.Earliest(), Instant(10s));
  queue.RunDue(Instant(20s));
  EXPECT_EQ(fired, "cab");
  EXPECT_EQ(queue.Earliest(), Instant(21s));
}

TEST(TimerTest, MaySetItselfAgainWithoutStarvingTheLoopOrDestroyItself) {
  TimerQueue queue;
  int calls = 0;
  std::unique_ptr<Timer> timer = queue.NewTimer([&] {
    timer->Set(Instant::min());
    if (calls == 1) timer = nullptr;
    ++calls;
  });
  timer->Set(Instant::min());
  for (const int expected : {1, 2, 2}) {
    queue.RunDue(Instant(1s));
    EXPECT_EQ(calls, expected);
  }
}

Task<int> Ready(int value) { co_return value; }

Task<int> Sleep(Signal& signal, Instant deadline, std::shared_ptr<int> held) {
  co_await signal.Wait(deadline);
  co_return ++*held;
}

Task<int> SleepInside(Signal& signal, std::shared_ptr<int> held) {
  Task<int> inner = Sleep(signal, kNever, std::move(held));
  co_return co_await inner;
}

Task<int> SumOfReadyTasks(int count) {
  int sum = 0;
  for (int i = 0; i < count; ++i) sum += co_await Ready(1);
  co_return sum;
}

class TaskTest : public testing::Test {
 protected:
  SimClock clock;
  SimScheduler scheduler{clock, 1};
  Signal signal{scheduler};
  std::shared_ptr<int> wakeups = std::make_shared<int>(0);
};

TEST_F(TaskTest, ALoopOverReadyTasksKeepsTheStackFlat) {
  EXPECT_EQ(clock.Run(SumOfReadyTasks(200'000)), 200'000);
}

TEST_F(TaskTest, ASleeperWakesAtItsDeadlineOrAfterNotifyReturns) {
  const Instant deadline = clock.Now() + 5s;
  signal.Notify();  // Nobody waits yet.
  EXPECT_EQ(clock.Run(Sleep(signal, deadline, wakeups)), 1);
  EXPECT_EQ(clock.Now(), deadline);
  Task<int> task = SleepInside(signal, wakeups);
  task.Start();
  signal.Notify();
  EXPECT_FALSE(task.done());
  EXPECT_EQ(clock.Run(std::move(task)), 2);
}

TEST_F(TaskTest, DestroyingATaskReleasesAllThatItAwaits) {
  Task<int> task = SleepInside(signal, wakeups);
  task.Start();
  signal.Notify();
  task = {};
  EXPECT_EQ(wakeups.use_count(), 1);
  clock.RunFor(1s);
  EXPECT_EQ(*wakeups, 0);
}

TEST_F(TaskTest, OffloadedWorkOutlivesItsCancelledTask) {
  const std::function<int()> work = [held = wakeups] { return ++*held; };
  EXPECT_EQ(clock.Run(RunOffLoop(scheduler, work)), 1);
  RunOffLoop(scheduler, work).Start();
  clock.RunFor(1s);
  EXPECT_EQ(*wakeups, 2);
}

TEST_F(TaskTest, RingsAreMergedAndEndWithTheListener) {
  Notifier notifier;
  auto listener = std::make_unique<Notifier::Listener>(notifier, scheduler, [this] { ++*wakeups; });
  for (const int expected : {1, 2, 2}) {
    notifier.Notify();
    notifier.Notify();
    if (*wakeups == 2) listener = nullptr;
    clock.RunFor(1s);
    EXPECT_EQ(*wakeups, expected);
  }
}

// A self-signed certificate and its key, in one temporary file.
class Credentials {
 public:
  explicit Credentials(const std::string& name) {
    const RsaKey key = Must(RsaKey::Generate());
    const std::string pem = Must(key.SelfSignedCertificatePem(name)) + key.PrivatePem();
    PosixFileSystem fs;
    Must(ReplaceFile(fs, path, pem));
  }
  Credentials(const Credentials&) = delete;
  Credentials& operator=(const Credentials&) = delete;
  ~Credentials() { std::remove(path.c_str()); }

  const std::string path = testing::TempDir() + "binrelay-" + ToHex(RandomBytes(8)) + ".pem";
};

// Shakes hands, and sends `message` to the server in pieces that split TLS records.
Result<std::string> SendOverTls(const TlsFiles& server_files, SslMode mode,
                                const TlsFiles& client_files, const std::string& host,
                                Bytes message) {
  TlsSession server(Must(TlsContext::ForServer(server_files)), "");
  TlsSession client(Must(TlsContext::ForClient(mode, client_files)), host);
  std::string received;
  for (int flight = 0; flight < 3; ++flight) {
    TRY(client.Decrypt(server.TakeCipher(), received));
    TRY(server.Decrypt(client.TakeCipher(), received));
  }
  EXPECT_TRUE(client.established() && server.established());
  TRY(client.Encrypt(message));
  const std::string cipher = client.TakeCipher();
  EXPECT_FALSE(Contains(cipher, message.substr(0, 20)));
  for (std::size_t at = 0; at < cipher.size(); at += 999) {
    TRY(server.Decrypt(Bytes(cipher).substr(at, 999), received));
  }
  return received;
}

TEST(TlsTest, EachModeChecksWhatItPromises) {
  const Credentials db("db.test");
  const Credentials other("other.test");
  const TlsFiles server{.cert = db.path, .key = db.path};
  const std::string message = Random(1).Text(50'000);
  const auto send = [&](SslMode mode, const std::string& ca, const std::string& host) {
    return SendOverTls(server, mode, {.ca = ca}, host, message);
  };
  EXPECT_TRUE(Must(send(SslMode::kRequired, other.path, "wrong.test")) == message);
  Must(send(SslMode::kVerifyCa, db.path, "wrong.test"));
  Must(send(SslMode::kVerifyIdentity, db.path, "db.test"));
  EXPECT_TRUE(Fails(send(SslMode::kVerifyCa, other.path, "db.test"), Code::kIo, "self-signed"));
  EXPECT_TRUE(Fails(send(SslMode::kVerifyCa, "", "db.test"), Code::kIo, "self-signed"));
  for (const char* host : {"wrong.test", "127.0.0.1"}) {
    EXPECT_TRUE(Fails(send(SslMode::kVerifyIdentity, db.path, host), Code::kIo, "mismatch"));
  }

  const TlsFiles strict{.ca = other.path, .cert = db.path, .key = db.path};
  Must(SendOverTls(strict, SslMode::kRequired, {"", other.path, other.path}, "db.test", message));
  for (const TlsFiles& client : {TlsFiles(), server}) {
    EXPECT_TRUE(
        Fails(SendOverTls(strict, SslMode::kRequired, client, "db.test", message), Code::kIo));
  }

  std::string plain;
  EXPECT_TRUE(Fails(TlsSession(Must(TlsContext::ForServer(server)), "").Decrypt(message, plain),
                    Code::kIo, "TLS failed"));
  EXPECT_TRUE(Fails(TlsContext::ForServer({"", db.path, other.path}), Code::kInvalid, other.path));
  EXPECT_TRUE(Fails(TlsContext::ForServer({.cert = db.path}), Code::kInvalid, "together"));
  EXPECT_TRUE(Fails(TlsContext::ForServer({.ca = db.path + "x"}), Code::kInvalid, "No such file"));
}

TEST(RepeatFilterTest, ALineThatKeepsComingPassesOnceInEachPauseWithItsCount) {
  RepeatFilter filter;
  std::vector<std::uint64_t> counts;
  Instant now(std::chrono::hours(1));
  for (int minute = 0; minute < 25; ++minute, now += std::chrono::minutes(1)) {
    if (const auto left_out = filter.Admit("same", now)) counts.push_back(*left_out);
    EXPECT_EQ(filter.Admit(std::to_string(minute), now), 0U);
  }
  EXPECT_EQ(counts, (std::vector<std::uint64_t>{0, 0, 0, 9, 9}));
  EXPECT_EQ(filter.Admit("same", now + RepeatFilter::kPause), 2U);
  EXPECT_EQ(filter.Admit("same", now + RepeatFilter::kPause), 0U);
}

}  // namespace
}  // namespace binrelay::test
