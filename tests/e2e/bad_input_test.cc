// Bad input from a client, the source or the disk ends one connection and loses nothing.

#include <gmock/gmock.h>

#include <optional>

#include "tests/e2e/writes.h"
#include "tests/harness/cutting_proxy.h"
#include "tests/harness/fixture.h"
#include "tests/harness/mysql/dump.h"

namespace binrelay::harness {
namespace {

using namespace std::string_literals;
using testing::ContainsRegex;

constexpr std::size_t kPacketHeaderSize = 4;

std::string PacketHeader(std::size_t size, char sequence) {
  return {static_cast<char>(size), static_cast<char>(size >> 8), static_cast<char>(size >> 16),
          sequence};
}

// Connects and reads the greeting, after which the server waits for a login.
Socket Greeted(int port) {
  Socket socket = Socket::Connect(port);
  const std::string header = socket.Receive(kPacketHeaderSize);
  EXPECT_EQ(socket.Receive(static_cast<std::uint8_t>(header.at(0))).at(0), '\x0a');
  return socket;
}

// Waits for the server to close. It may say why first, and nothing else.
void ExpectClosed(const Socket& socket) {
  const std::string rest = socket.ReceiveUntilClosed();
  EXPECT_TRUE(rest.empty() || rest.at(kPacketHeaderSize) == '\xff') << rest;
}

// The limits are out of reach, so that only the input itself can close a connection.
struct PatientRelay {
  Server primary;
  Relay relay{{.source = primary.endpoint().Url(),
               .toml = "login_timeout = '3600s'\nmax_failed_logins = 1000"}};
  std::string table = CreateTable(primary, "t");
};

// Throughout each test an innocent dump is attached, which must still work afterwards.
class BadClientTest : public SharedTest<PatientRelay> {
 protected:
  void SetUp() override {
    REQUIRE_SERIES(DefaultSeries());
    end_ = relay().WaitUntilCaughtUp(world().primary).stored;
    bystander_.emplace(relay().endpoint(), DumpRequest::At(end_).Blocking(/*id=*/11));
  }

  void TearDown() override {
    if (!bystander_) return;
    InsertRows(world().primary, world().table, 1);
    EXPECT_EQ(bystander_->NextGtidEvent().start_position(), end_.position);
    EXPECT_TRUE(Client(relay().endpoint()).Ping());
  }

  static Relay& relay() { return world().relay; }

 private:
  BinlogStatus end_;
  std::optional<Dump> bystander_;
};

TEST_F(BadClientTest, WrongCredentialsGet1045) {
  const int port = relay().port();
  for (const char* plugin : {"mysql_native_password", "caching_sha2_password"}) {
    const auto log_in = [&](const Endpoint& as) {
      return ErrorOf([&] { Client(as, {.auth_plugin = plugin}).Ping(); }).number();
    };
    SCOPED_TRACE(plugin);
    EXPECT_EQ(log_in({.port = port}), 0U);
    EXPECT_EQ(log_in({.port = port, .password = "wrong"}), 1045U);
    EXPECT_EQ(log_in({.port = port, .password = ""}), 1045U);
    EXPECT_EQ(log_in({.port = port, .user = "stranger"}), 1045U);
  }
}

TEST_F(BadClientTest, ALargePacketBeforeLoginIsRefusedAtItsHeader) {
  const Socket socket = Greeted(relay().port());
  socket.Send(PacketHeader(1 << 20, 1));
  ExpectClosed(socket);
}

TEST_F(BadClientTest, AMalformedLoginClosesItsConnection) {
  const std::string fixed_part = "\x01\x82\x08\x00"s + std::string(28, '\0');
  const std::string dump_request = "\x12\x04\0\0\0\x01\0\x07\0\0\0"s;
  for (const std::string& payload :
       {""s, "\x01"s, fixed_part + "unterminated", fixed_part + "repl\0\x7fshort"s, dump_request}) {
    SCOPED_TRACE(testing::PrintToString(payload));
    const Socket socket = Greeted(relay().port());
    socket.Send(PacketHeader(payload.size(), 1) + payload);
    ExpectClosed(socket);
  }
}

TEST_F(BadClientTest, AMalformedCommandGetsAnErrorAndClosesItsConnection) {
  const std::string gtid_dump = "\0\0\x07\0\0\0"s + "\0\0\0\0"s + "\x04\0\0\0\0\0\0\0"s;
  const std::vector<std::pair<std::uint8_t, std::string>> commands = {
      {0x12, "\x04"},                             // A dump that ends in its position.
      {0x1e, "\0\0\x07\0\0\0\xff\xff\xff\x7f"s},  // A name longer than the packet.
      {0x1e, gtid_dump + "\x08\0\0\0\xff\xff\xff\xff\0\0\0\0"s},  // Billions of absent UUIDs.
  };
  for (const auto& [command, body] : commands) {
    if (command == 0x1e && DefaultSeries() == Series::kMariaDb)
      continue;  // It has no such command.
    SCOPED_TRACE(testing::PrintToString(body));
    Client client(relay().endpoint());
    client.SendCommand(command, body);
    const unsigned number = ErrorOf([&] { client.ReadPacket(); }).number();
    EXPECT_TRUE(number >= 1000 && number < 2000) << number << " is not an error from the server";
    EXPECT_FALSE(client.Ping());
  }
}

TEST_F(BadClientTest, ASilentClientIsClosedAtTheLoginDeadline) {
  Relay strict({.source = world().primary.endpoint().Url(), .toml = "login_timeout = '3s'"});
  strict.WaitUntilCaughtUp(world().primary);
  Client logged_in(strict.endpoint());
  const Socket silent = Greeted(strict.port());
  const Socket unfinished = Greeted(strict.port());
  unfinished.Send(PacketHeader(100, 1) + "half");
  ExpectClosed(silent);
  ExpectClosed(unfinished);
  EXPECT_TRUE(logged_in.Ping());
}

class DamageTest : public ServerTest {};

TEST_F(DamageTest, AnEventDamagedOnTheWayIsFetchedAgain) {
  Server primary;
  CuttingProxy link(primary.port());
  Relay relay({.source = link.endpoint().Url("ssl-mode=DISABLED")});
  const std::string table = CreateTable(primary, "t");
  relay.WaitUntilCaughtUp(primary);

  link.DamageAfter(Direction::kToClient, 50'000);
  InsertRows(primary, table, 3, 100'000);
  relay.WaitUntilCaughtUp(primary);
  EXPECT_EQ(link.faults(), 1);
  EXPECT_THAT(relay.Log(), ContainsRegex("checksum|CRC"));
  EXPECT_EQ(DumpTransactions(relay.endpoint(), {}), DumpTransactions(primary.endpoint(), {}));
}

// A closed file of about eight frames, of which one in the middle is damaged.
struct DamagedStore : PrimaryAndRelay {
  std::vector<BinlogStatus> places = InsertRows(primary, CreateTable(primary, "t"), 80, 100'000);

  DamagedStore() {
    primary.Rotate();
    InsertRows(primary, "test.t", 1);
    relay.WaitUntilCaughtUp(primary);
    relay.Stop();  // Otherwise the frame could be served from memory.
    CheckedOutput(relay.Run("verify"));
    DamageFile(relay.SegmentPath(1), FileSize(relay.SegmentPath(1)) / 2);
    relay.Start();
    relay.WaitUntilCaughtUp(primary);
  }
};

using DamagedFrameTest = SharedTest<DamagedStore>;

TEST_F(DamagedFrameTest, VerifyAndExportFail) {
  const Outcome verify = world().relay.Run("verify");
  EXPECT_EQ(verify.status, 1);
  EXPECT_THAT(verify.out + verify.err, ContainsRegex("binlog.000001|0000000001.seg"));
  const TempDir copies;
  EXPECT_EQ(world().relay.Run("export", {"--out", copies.path()}).status, 1);
}

TEST_F(DamagedFrameTest, ADumpGetsTrueEventsUpToTheDamageAndThenAnError) {
  const DumpRequest request = DumpRequest::At(world().places[0]);
  const std::vector<Event> truth = DumpTransactions(world().primary.endpoint(), request);
  Dump dump(world().relay.endpoint(), request);
  std::vector<Event> served = {dump.NextGtidEvent()};
  const SqlError error = ErrorOf([&] {
    while (std::optional<Event> event = dump.Next()) served.push_back(*event);
  });
  EXPECT_EQ(error.number(), 1236U);
  EXPECT_THAT(error.what(), ContainsRegex("checksum|damaged|corrupt"));
  EXPECT_LT(served.back().end_position(), world().places.back().position);
  ASSERT_LT(served.size(), truth.size());
  EXPECT_TRUE(std::equal(served.begin(), served.end(), truth.begin()));
  EXPECT_EQ(world().relay.Status().state, "following");
}

// This can pass only if the start is found through the index: a scan would meet the damage.
TEST_F(DamagedFrameTest, AConsumerThatResumesPastTheDamageNeverReadsIt) {
  const BinlogStatus& place = world().places[75];
  const std::vector<std::string> rest =
      GtidsOf(DumpTransactions(world().primary.endpoint(), DumpRequest::At(place)));
  ASSERT_EQ(rest.size(), 6U);
  for (const DumpRequest& request : {DumpRequest::At(place), DumpRequest::After(place)}) {
    EXPECT_EQ(GtidsOf(DumpTransactions(world().relay.endpoint(), request)), rest);
  }
}

}  // namespace
}  // namespace binrelay::harness
