// The replication commands, and the stream that answers them.

#include "protocol/wire/dump.h"

#include "protocol/binlog/control_events.h"
#include "protocol/wire/dump_stream.h"
#include "protocol/wire/replies.h"
#include "protocol/wire/server_errors.h"
#include "tests/support/binlog_generator.h"
#include "tests/unit/checks.h"

namespace binrelay::test {
namespace {

using Code = Status::Code;
using Kind = DumpStream::Item::Kind;

// What mysqlbinlog 8.4.2 sent for binlog.000002, with --exclude-gtids.
constexpr Bytes kRealGtidRequest =
    "1e0100000000000d00000062696e6c6f672e30303030303204000000000000004000000001000000000000003e11fa"
    "4771ca11e19e33c80aa942956202000000000000000100000000000000030000000000000007000000000000000800"
    "000000000000";

TEST(DumpRequestTest, ByPosition) {
  const std::string payload =
      EncodeDumpRequest({.flags = 2, .server_id = 7, .from = {"b.1", FilePos{0xfffffffe}}});
  EXPECT_EQ(ToHex(payload), "12feffffff020007000000622e31");
  const DumpRequest request = Must(ParseDumpRequest(payload + '\0' + "padding"));
  EXPECT_EQ(request.from.ToString(), "b.1:4294967294");
  EXPECT_EQ(request.flags, 2);
  EXPECT_EQ(request.server_id, 7U);
  EXPECT_FALSE(request.gtids);
  EXPECT_TRUE(request.blocks());
  EXPECT_FALSE((DumpRequest{.flags = dump_flag::kNonBlocking, .server_id = 7}.blocks()));
  EXPECT_FALSE(DumpRequest{.server_id = 0}.blocks());
}

TEST(DumpRequestTest, ByGtidsAlthoughTheirFlagIsClear) {
  std::string payload = Hex(kRealGtidRequest);
  const DumpRequest request = Must(ParseDumpRequest(payload));
  EXPECT_EQ(request.from.ToString(), "binlog.000002:4");
  EXPECT_EQ(request.gtids.value().ToString(), "3e11fa47-71ca-11e1-9e33-c80aa9429562:1-2:7");
  payload[1] |= dump_flag::kThroughGtid;
  EXPECT_EQ(ToHex(EncodeDumpRequest(request)), ToHex(payload));
}

TEST(DumpRequestTest, ByGtidsWithANameOfNulsOrAnOffsetPastFourGibibytes) {
  const Position from{std::string(3, '\0'), FilePos{5'000'000'000}};
  const DumpRequest request =
      Must(ParseDumpRequest(EncodeDumpRequest({.from = from, .gtids = GtidSet()})));
  EXPECT_EQ(request.from.ToString(), ":5000000000");
  EXPECT_TRUE(request.gtids.value().empty());
}

TEST(DumpRequestTest, OneThatIsCutShortIsMalformed) {
  constexpr std::size_t kWithoutSet = 32;  // The set is optional as a whole.
  const std::string payload = Hex(kRealGtidRequest);
  for (std::size_t size = 0; size < payload.size(); ++size) {
    EXPECT_EQ(ParseDumpRequest(Bytes(payload).substr(0, size)).status().server_errno(),
              size == kWithoutSet ? 0 : er::kMalformedPacket)
        << size;
  }
  EXPECT_FALSE(ParseDumpRequest(EncodeDumpRequest({.from = {std::string(600, 'x')}})).ok());
}

TEST(DumpRequestTest, RegistrationAndAcknowledgement) {
  const std::string payload = EncodeRegistration({7, "db", 3306});
  EXPECT_EQ(ToHex(payload), "15070000000264620000ea0c0000000000000000");
  const Registration replica = Must(ParseRegistration(payload));
  EXPECT_TRUE(replica.server_id == 7 && replica.host == "db" && replica.port == 3306);
  EXPECT_EQ(ParseRegistration(payload.substr(0, 11)).status().server_errno(), er::kMalformedPacket);
  EXPECT_EQ(ToHex(EncodeSemiSyncAck({"b.1", FilePos{0x100000002}})), "ef0200000001000000622e31");
}

std::string Packet(Bytes event) { return '\0' + std::string(event); }

std::string FakeRotate(const Position& position, bool checksummed) {
  Draft draft{.type = EventType::kRotate, .flags = event_flag::kArtificial};
  ByteWriter(draft.body).U64(position.offset.value).Raw(position.file);
  return Render(draft, {.server_id = 1, .checksummed = checksummed});
}

TEST(DumpStreamTest, GivesTheFilesOwnEventsAndTheirPositions) {
  ForEachSeed(50, [](std::uint64_t seed) {
    Random random(seed);
    BinlogGenerator source(seed, BinlogOptions::Draw(random));
    for (const auto end_file :
         {&BinlogGenerator::Rotate, &BinlogGenerator::Restart, &BinlogGenerator::Crash}) {
      source.AddRandom(5);
      source.options().checksummed = random.OneIn(2);
      (source.*end_file)();
    }
    const bool semi_sync = random.OneIn(2);
    DumpStream stream(semi_sync);
    const auto send = [&](Bytes event) {
      const bool wants_ack = semi_sync && random.OneIn(2);
      const std::string header = semi_sync ? Hex(wants_ack ? "00ef01" : "00ef00") : Hex("00");
      const std::string payload = header + std::string(event);
      const DumpStream::Item item = Must(stream.OnPacket(payload));
      EXPECT_TRUE(item.event.bytes() == event && item.wants_ack == wants_ack);
      return item.kind;
    };
    bool checksummed = false;  // A fake Rotate follows the file before it.
    for (const GeneratedFile& file : source.files()) {
      Position position{file.name};
      ASSERT_EQ(send(FakeRotate(position, std::exchange(checksummed, file.checksummed))),
                Kind::kFile);
      for (const Event& event : file.Events()) {
        ASSERT_EQ(send(event.bytes()), Kind::kEvent);
        position.offset += event.size();
        ASSERT_EQ(send(DumpEvents{1, checksummed}.Heartbeat(position)), Kind::kHeartbeat);
        ASSERT_EQ(stream.position().ToString(), position.ToString());
      }
    }
    EXPECT_EQ(Must(stream.OnPacket(EofPacket())).kind, Kind::kEnd);
  });
}

// A stream that has entered a file with checksums in the middle.
DumpStream ResumedAt(std::uint64_t offset) {
  const Draft format = FormatDescriptionDraft(Flavor::kMySql, 0, true);
  DumpStream stream(false);
  Must(stream.OnPacket(Packet(FakeRotate({"b.1", FilePos{offset}}, false))));
  EXPECT_EQ(Must(stream.OnPacket(Packet(Render(format, {.checksummed = true})))).kind,
            Kind::kFormat);
  return stream;
}

std::string XidAt(std::uint64_t offset) {
  return Packet(Render(XidDraft(1), {1, 1, offset, true}));
}

TEST(DumpStreamTest, CountsInSixtyFourBitsWhereLogPosWraps) {
  constexpr std::uint64_t kStart = (std::uint64_t{1} << 32) - 40;
  DumpStream stream = ResumedAt(kStart);
  const std::string encryption = Render({EventType::kStartEncryption}, {.checksummed = true});
  EXPECT_EQ(Must(stream.OnPacket(Packet(encryption))).kind, Kind::kNothing);
  for (const std::uint64_t offset : {kStart, kStart + 31, kStart + 62}) {
    Must(stream.OnPacket(XidAt(offset)));
  }
  EXPECT_EQ(stream.position().offset.value, kStart + 93);
}

TEST(DumpStreamTest, AMalformedPacketIsAnErrorThatNamesTheCause) {
  std::string damaged = XidAt(500);
  damaged[22] ^= 1;
  const std::vector<std::pair<std::string, Bytes>> cases = {
      {"", "not an event"},
      {"\x01", "not an event"},
      {Packet(""), "at b.1:500: an event of 0 bytes"},
      {XidAt(500) + "x", "states another length"},
      {XidAt(500).substr(0, 30), "states another length"},
      {damaged, "at b.1:500: an event fails its CRC32"},
      {XidAt(501), "ends at position 531, but its header says that it ends at 532"},
      {Packet(FakeRotate({"../b.2"}, true)), "does not name a binlog file"}};
  for (const auto& [payload, cause] : cases) {
    EXPECT_TRUE(Fails(ResumedAt(500).OnPacket(payload), Code::kProtocol, cause)) << cause;
  }
  EXPECT_TRUE(Fails(DumpStream(true).OnPacket(XidAt(4)), Code::kProtocol, "semi-sync header"));
  DumpStream stream(false);
  EXPECT_TRUE(Fails(stream.OnPacket(XidAt(4)), Code::kProtocol, "start with a Rotate"));
  Must(stream.OnPacket(Packet(FakeRotate({"b.1"}, false))));
  EXPECT_TRUE(Fails(stream.OnPacket(XidAt(4)), Code::kProtocol, "start with a Format_description"));
  EXPECT_EQ(stream.OnPacket(ErrPacket(Status::Server(1236, "gone"))).status().ToString(),
            "gone (error 1236)");
}

}  // namespace
}  // namespace binrelay::test
