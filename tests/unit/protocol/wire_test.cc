// Packets, wire compression and a server's replies.

#include "protocol/wire/compression.h"
#include "protocol/wire/packet.h"
#include "protocol/wire/replies.h"
#include "protocol/wire/reply_tracker.h"
#include "protocol/wire/server_errors.h"
#include "tests/unit/checks.h"

namespace binrelay::test {
namespace {

using Code = Status::Code;
using Payloads = std::vector<std::string>;

// Hands `stream` to `consume` in pieces of up to `largest` bytes. Each piece is a copy that dies
// afterwards, as a socket's buffer does.
template <class Consume>
void InPieces(Bytes stream, std::size_t largest, Random& random, Consume consume) {
  while (!stream.empty()) {
    const std::string piece(stream.substr(0, random.Between(1, largest)));
    stream.remove_prefix(piece.size());
    for (Bytes input = piece; !input.empty();) consume(input);
  }
}

Payloads ReadPayloads(Bytes stream, std::size_t largest_piece, Random& random) {
  PacketReader reader(kMaxPayloadBytes);
  Payloads payloads;
  InPieces(stream, largest_piece, random, [&](Bytes& input) {
    if (const auto payload = Must(reader.Next(input))) payloads.emplace_back(*payload);
  });
  return payloads;
}

TEST(PacketTest, HasThreeBytesOfLengthAndASequenceThatWraps) {
  std::uint8_t sequence = 255;
  std::string stream;
  AppendPackets("abc", sequence, stream);
  AppendPackets("", sequence, stream);
  EXPECT_EQ(ToHex(stream), "030000ff61626300000000");
  PacketReader reader(3);
  Bytes input = stream;
  EXPECT_EQ(Must(reader.Next(input)), "abc");
  EXPECT_EQ(reader.sequence(), 255);
}

TEST(PacketTest, PayloadsSurviveAnySplitOfTheStream) {
  ForEachSeed(300, [](std::uint64_t seed) {
    Random random(seed);
    Payloads payloads(random.Below(20));
    std::uint8_t sequence = 0;
    std::string stream;
    for (std::string& payload : payloads) {
      payload = random.Noise(random.Below(random.OneIn(2) ? 3 : 400));
      AppendPackets(payload, sequence, stream);
    }
    EXPECT_EQ(ReadPayloads(stream, std::size_t{1} << random.Below(12), random), payloads);
  });
}

TEST(PacketTest, PayloadsAtAndAroundSixteenMebibytesAreSplitAndJoined) {
  constexpr std::size_t kFull = kMaxPacketBytes;
  Random random(1);
  std::string source = random.Noise(1031);
  while (source.size() < 2 * kFull) source += source;
  for (const auto& [size, packets] :
       {std::pair{kFull - 1, 1U}, {kFull, 2U}, {kFull + 1, 2U}, {2 * kFull, 3U}}) {
    const Bytes payload = Bytes(source).substr(0, size);
    std::uint8_t sequence = 0;
    std::string stream;
    AppendPackets(payload, sequence, stream);
    EXPECT_EQ(sequence, packets);
    EXPECT_EQ(stream.size(), size + packets * kPacketHeaderBytes);
    AppendPackets("next", sequence, stream);
    const Payloads read = ReadPayloads(stream, stream.size(), random);
    ASSERT_EQ(read.size(), 2U) << size;
    EXPECT_TRUE(read[0] == payload && read[1] == "next") << size;
  }
}

TEST(PacketTest, TheLimitIsEnforcedFromTheHeaderAndOverAllParts) {
  std::string stream;
  ByteWriter(stream).U32(PacketHeader(101, 0));
  Bytes input = stream;
  EXPECT_EQ(PacketReader(100).Next(input).status().server_errno(), er::kPacketTooLarge);
  stream.clear();
  ByteWriter(stream).U32(PacketHeader(kMaxPacketBytes, 0)).Zeros(kMaxPacketBytes);
  ByteWriter(stream).U32(PacketHeader(2, 1));
  input = stream;
  EXPECT_EQ(PacketReader(kMaxPacketBytes + 1).Next(input).status().server_errno(),
            er::kPacketTooLarge);
}

TEST(CompressionTest, TheStreamSurvivesAnySplit) {
  ForEachSeed(40, [](std::uint64_t seed) {
    Random random(seed);
    const Compression algorithm = seed % 2 == 0 ? Compression::kZlib : Compression::kZstd;
    WireCompressor sender(algorithm, static_cast<int>(random.Below(30)));
    std::string plain = random.Text(seed % 8 < 2 ? 600'000 : 2'000);
    std::string wire;
    sender.Compress(plain, wire);
    EXPECT_LT(wire.size(), plain.size());
    for (const std::string& more : {random.Noise(900), random.Text(random.Below(100))}) {
      sender.Compress(more, wire);
      plain += more;
    }
    WireCompressor receiver(algorithm, kDefaultZstdLevel);
    std::string received;
    InPieces(wire, std::size_t{2} << random.Below(14), random,
             [&](Bytes& input) { Must(receiver.DecompressOne(input, received)); });
    EXPECT_TRUE(received == plain);
    EXPECT_EQ(receiver.sequence(), sender.sequence());
  });
}

TEST(CompressionTest, RefusesAFrameThatIsDamagedOrMisstatesItsLength) {
  for (const Compression algorithm : {Compression::kZlib, Compression::kZstd}) {
    std::string frame;
    WireCompressor(algorithm, 1).Compress(std::string(200, 'a'), frame);
    for (const auto& [at, change] : {std::pair{4U, 1}, {4U, -1}, {7U, 1}}) {
      std::string wrong = frame;
      wrong[at] = static_cast<char>(wrong[at] + change);
      Bytes input = wrong;
      std::string plain;
      EXPECT_TRUE(Fails(WireCompressor(algorithm, 1).DecompressOne(input, plain), Code::kProtocol));
      EXPECT_EQ(plain, "");
    }
  }
}

TEST(CompressionTest, ReadsAResultThatMySqlCompressed) {
  // SELECT REPEAT('a', 100) AS x, NULL AS y, from 8.4.2 with zstd.
  const std::string frame = Hex(
      "54000001b0000028b52ffd20b05d0200d403010000010217000002036465660000000178000cff0090010000fd00"
      "001f00001700000379000c3f000680660000046461fb07000005fe000002000000040000972565316e69fa3b9f");
  Bytes input = frame;
  std::string stream;
  Must(WireCompressor(Compression::kZstd, 7).DecompressOne(input, stream));
  Random random(1);
  const Payloads payloads = ReadPayloads(stream, 100, random);
  ASSERT_EQ(payloads.size(), 5U);
  EXPECT_EQ(Must(ParseColumn(payloads[1])).name, "x");
  EXPECT_EQ(Must(ParseColumn(payloads[2])).name, "y");
  EXPECT_EQ(Must(ParseRow(payloads[3], 2)), (Row{std::string(100, 'a'), std::nullopt}));
}

TEST(ReplyTest, OkEofAndErrAreAsServersSendThem) {
  EXPECT_EQ(ToHex(OkPacket()), "00000002000000");
  EXPECT_EQ(ToHex(EofPacket()), "fe00000200");
  const Status denied = Status::Server(er::kAccessDenied, "no");
  EXPECT_EQ(ErrPacket(denied), "\xff\x15\x04#28000no");
  EXPECT_EQ(EarlyErrPacket(denied), "\xff\x15\x04no");
  EXPECT_EQ(ParseErrPacket(ErrPacket(denied)).ToString(), "no (error 1045)");
  EXPECT_EQ(ParseErrPacket(EarlyErrPacket(denied)).ToString(), "no (error 1045)");
  const Status long_error = ParseErrPacket(ErrPacket(Status::Io(std::string(600, 'x'))));
  EXPECT_EQ(long_error.server_errno(), er::kUnknown);
  EXPECT_EQ(long_error.message().size(), 511U);
}

TEST(ReplyTest, AResultSetIsReadBack) {
  const ResultSet sent{{{"Id", true}, {"Note"}},
                       {{"1", ""}, {std::nullopt, "\xfb"}, {"", std::string(70'000, '\xfe')}}};
  ReplyTracker tracker(Command::kQuery);
  ResultSet read;
  for (const std::string& payload : EncodeResultSet(sent, server_status::kInTransaction)) {
    const ReplyTracker::Part part = Must(tracker.OnPacket(payload));
    if (part == ReplyTracker::Part::kColumn) read.columns.push_back(Must(ParseColumn(payload)));
    if (part == ReplyTracker::Part::kRow) read.rows.push_back(Must(ParseRow(payload, 2)));
  }
  EXPECT_TRUE(tracker.done());
  EXPECT_EQ(tracker.status(), server_status::kInTransaction);
  EXPECT_TRUE(read.rows == sent.rows);
  EXPECT_EQ(read.Text(0, "ID") + read.Text(1, "id") + read.Text(3, "id") + read.Text(0, "no"), "1");
}

TEST(ReplyTest, TheTrackerFindsTheEndOfEveryKindOfReply) {
  const std::string eof = EofPacket();
  const std::string error = ErrPacket(Status::Io("no"));
  const std::string column = "\3def";
  const std::string empty_row(1, '\0');                        // It starts like OK.
  const std::string huge_row = "\xfe" + std::string(20, 'x');  // It starts like EOF.
  const auto prepared = [](unsigned columns, unsigned parameters) {
    std::string payload;
    ByteWriter(payload).U8(0).U32(1).U16(columns).U16(parameters).Zeros(3);
    return payload;
  };
  const std::vector<std::pair<Command, Payloads>> replies = {
      {Command::kCloseStatement, {}},
      {Command::kSendLongData, {}},
      {Command::kPing, {OkPacket()}},
      {Command::kQuery, {OkPacket()}},
      {Command::kQuery, {error}},
      {Command::kQuery, {"\1", column, eof, empty_row, huge_row, eof}},
      {Command::kQuery, {"\1", column, eof, empty_row, error}},
      {Command::kQuery, {OkPacket(server_status::kMoreResults), "\1", column, eof, eof}},
      {Command::kQuery, {"\1", column, eof, EofPacket(server_status::kMoreResults), OkPacket()}},
      {Command::kExecute, {"\1", column, EofPacket(server_status::kCursorExists)}},
      {Command::kFetch, {empty_row, EofPacket(server_status::kCursorExists)}},
      {Command::kFieldList, {column, column, eof}},
      {Command::kPrepare, {prepared(0, 0)}},
      {Command::kPrepare, {prepared(0, 1), column, eof}},
      {Command::kPrepare, {prepared(1, 2), column, column, eof, column, eof}}};
  for (std::size_t i = 0; i < replies.size(); ++i) {
    ReplyTracker tracker(replies[i].first);
    for (const std::string& payload : replies[i].second) {
      ASSERT_FALSE(tracker.done()) << "reply " << i;
      Must(tracker.OnPacket(payload));
    }
    EXPECT_TRUE(Fails(tracker.OnPacket(eof), Code::kProtocol, "follows the end")) << "reply " << i;
  }
}

TEST(ReplyTest, MalformedRepliesAreErrors) {
  EXPECT_TRUE(Fails(ParseErrPacket("\xff\x01"), Code::kProtocol));
  EXPECT_TRUE(Fails(ParseColumn("\3def\5ab"), Code::kProtocol));
  for (const Bytes row : {"", "\1a", "\1a\2b", "\1a\1b\1c", "\1a\xff"}) {
    EXPECT_TRUE(Fails(ParseRow(row, 2), Code::kProtocol)) << ToHex(row);
  }
  for (const char* start : {"", "00", "fe00000200", "fb66"}) {  // The last: LOCAL INFILE.
    EXPECT_TRUE(Fails(ReplyTracker(Command::kQuery).OnPacket(Hex(start)), Code::kProtocol))
        << start;
  }
  EXPECT_TRUE(Fails(ReplyTracker(Command::kPrepare).OnPacket(OkPacket()), Code::kProtocol));
}

}  // namespace
}  // namespace binrelay::test
