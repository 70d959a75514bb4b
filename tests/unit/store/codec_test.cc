// The transform and the frame codec: exact on any events, and safe on any input.

#include "protocol/binlog/event.h"
#include "relaystore/format/frame_codec.h"
#include "tests/support/binlog_generator.h"
#include "tests/unit/checks.h"

namespace binrelay::test {
namespace {

struct Sample {
  std::string events;
  EventContext context;
};

Sample DrawHistory(Random& random, std::size_t transactions) {
  const BinlogOptions options = BinlogOptions::Draw(random);
  BinlogGenerator source(random.Next(), options);
  source.AddRandom(transactions);
  source.Rotate();
  const GeneratedFile& file = source.files().front();
  return {file.bytes.substr(kFirstEventPos.value), {kFirstEventPos, file.checksummed}};
}

// Events that no server writes: any type, size and header, and now and then a false checksum or
// log_pos. The types whose fields the transform lifts are favoured.
Sample DrawOddEvents(Random& random) {
  constexpr std::array kTypes = {EventType::kGtid,      EventType::kAnonymousGtid,
                                 EventType::kXid,       EventType::kMariaDbGtid,
                                 EventType::kWriteRows, EventType::kTableMap};
  Sample sample{.context = {FilePos{random.Below(std::uint64_t{1} << 34)}, random.OneIn(2)}};
  for (auto left = random.Below(600); left > 0; --left) {
    const Draft draft{
        .type = random.OneIn(4) ? static_cast<EventType>(random.Next()) : random.Pick(kTypes),
        .body = random.OneIn(2) ? random.Noise(random.Below(70)) : random.Text(random.Below(600)),
        .flags = static_cast<std::uint16_t>(random.OneIn(4) ? random.Next() : 0)};
    Stamp stamp{.timestamp = static_cast<std::uint32_t>(random.Next()),
                .server_id = static_cast<std::uint32_t>(random.Below(2)),
                .start = sample.context.start.value + sample.events.size(),
                .checksummed = sample.context.checksummed};
    if (random.OneIn(8)) stamp.start = random.OneIn(2) ? 0 : random.Next();
    sample.events += Render(draft, stamp);
    if (stamp.checksummed && random.OneIn(8)) sample.events.back() ^= 1;
  }
  return sample;
}

class CodecTest : public testing::Test {
 protected:
  // Returns the size of the body.
  std::size_t ExpectRoundTrip(const Sample& sample) {
    const std::string body = Must(encoder.Encode(sample.events, sample.context));
    std::string decoded(sample.events.size(), '?');
    Must(decoder.Decode(body, sample.context, decoded));
    EXPECT_TRUE(decoded == sample.events);
    return body.size();
  }

  FrameEncoder encoder;
  FrameDecoder decoder;
};

TEST_F(CodecTest, GivesBackGeneratedHistories) {
  ForEachSeed(100, [this](std::uint64_t seed) {
    Random random(seed);
    ExpectRoundTrip(DrawHistory(random, random.Below(100)));
  });
}

TEST_F(CodecTest, GivesBackUnpredictableEvents) {
  ForEachSeed(100, [this](std::uint64_t seed) {
    Random random(seed);
    ExpectRoundTrip(DrawOddEvents(random));
  });
}

TEST_F(CodecTest, GivesBackTheSmallestEvents) {
  for (const bool checksummed : {false, true}) {
    for (const std::uint64_t start : {0U, 4U, 999U}) {
      const Stamp stamp{.timestamp = 0xffffffff, .start = start, .checksummed = checksummed};
      ExpectRoundTrip({Render({EventType::kStop, "", 0xffff}, stamp), {FilePos{4}, checksummed}});
    }
  }
}

// A run of commits whose log_pos wraps half-way, if `start` is just below 4 GiB.
Sample Commits(std::uint64_t start, bool checksummed) {
  Sample sample{.context = {FilePos{start}, checksummed}};
  for (std::uint64_t xid = 0; xid < 1000; ++xid) {
    sample.events += Render(XidDraft(xid), {7, 1, start + sample.events.size(), checksummed});
  }
  return sample;
}

TEST_F(CodecTest, ChecksumsPositionsAndCountersCostNothing) {
  const std::size_t plain = ExpectRoundTrip(Commits(4, false));
  EXPECT_LT(plain, 200U);
  EXPECT_EQ(ExpectRoundTrip(Commits(4, true)), plain);
  EXPECT_EQ(ExpectRoundTrip(Commits((std::uint64_t{1} << 32) - 15'000, true)), plain);
}

TEST_F(CodecTest, RefusesABodyOrSizeThatIsNotExact) {
  Random random(1);
  const Sample sample = DrawHistory(random, 5);
  const std::string body = Must(encoder.Encode(sample.events, sample.context));
  const auto refuses = [&](Bytes input, std::size_t size) {
    std::string events(size, '\0');
    return Fails(decoder.Decode(input, sample.context, events), Status::Code::kCorrupt);
  };
  for (std::size_t size = 0; size < body.size(); ++size) {
    ASSERT_TRUE(refuses(Bytes(body).substr(0, size), sample.events.size())) << size;
  }
  EXPECT_TRUE(refuses(body + '\0', sample.events.size()));
  EXPECT_TRUE(refuses(body, sample.events.size() - 1));
  EXPECT_TRUE(refuses(body, sample.events.size() + 1));
  ExpectRoundTrip(sample);
}

TEST(TransformTest, RefusesStreamsThatAreLongerOrShorter) {
  ForEachSeed(100, [](std::uint64_t seed) {
    Random random(seed);
    const Sample sample = DrawHistory(random, 10);
    Streams streams;
    SplitEvents(sample.events, sample.context, streams);
    std::string& stream = streams[random.Below(kStreamCount)];
    if (stream.empty() || random.OneIn(2)) {
      stream += random.Noise(random.Between(1, 9));
    } else {
      stream.resize(random.Below(stream.size()));
    }
    std::vector<char> events(sample.events.size());
    EXPECT_TRUE(Fails(JoinEvents(streams, sample.context, events), Status::Code::kCorrupt));
  });
}

}  // namespace
}  // namespace binrelay::test
