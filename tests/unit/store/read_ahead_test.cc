// What is fetched from a distant bucket before it is asked for, and large frames that readers
// share.

#include "relaystore/archive/read_ahead.h"

#include <gmock/gmock.h>

#include <mutex>
#include <thread>

#include "relaystore/read/large_frames.h"
#include "tests/support/memory_bucket.h"
#include "tests/unit/checks.h"

namespace binrelay::test {
namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20;

// It has one object, and notes which requests come from the reader's own thread.
class DistantBucket final : public MemoryBucket {
 public:
  explicit DistantBucket(BucketContents& contents) : MemoryBucket(contents) {
    for (std::size_t i = 0; bytes.size() < 14 * kMiB; ++i) bytes += std::to_string(i);
  }

  bool is_distant() const override { return true; }

  Result<std::string> GetRange(const std::string& /*key*/, std::uint64_t offset,
                               std::size_t count) override {
    const std::lock_guard lock(mutex_);
    const bool is_ahead = std::this_thread::get_id() != reader_;
    if (is_ahead && fails_ahead) return Status::Io("the bucket was down");
    awaited += is_ahead ? 0 : 1;
    fetched += count;
    return bytes.substr(offset, count);
  }

  std::string bytes;
  bool fails_ahead = false;
  std::size_t awaited = 0;
  std::size_t fetched = 0;

 private:
  std::mutex mutex_;
  std::thread::id reader_ = std::this_thread::get_id();
};

class ReadAheadTest : public testing::Test {
 protected:
  std::string ReadFrom(std::size_t start, std::size_t end = SIZE_MAX) {
    constexpr std::size_t kFrame = 300'001;
    const ArchivedObject object{"key", bucket.bytes.size()};
    ReadAhead ranges(bucket);
    std::string read;
    while (start + read.size() < std::min<std::size_t>(end, object.size))
      read += Must(ranges.Read(object, start + read.size(), kFrame));
    return read;
  }

  BucketContents contents;
  DistantBucket bucket{contents};
};

TEST_F(ReadAheadTest, AReaderInOrderSendsOneRequestItselfAndNoByteComesTwice) {
  EXPECT_TRUE(ReadFrom(0) == bucket.bytes);
  EXPECT_EQ(bucket.awaited, 1U);
  EXPECT_EQ(bucket.fetched, bucket.bytes.size());
}

TEST_F(ReadAheadTest, ASingleFrameInTheMiddleFetchesNothingElse) {
  const std::size_t read = ReadFrom(5 * kMiB, 5 * kMiB + 1).size();
  EXPECT_EQ(bucket.fetched, read);
}

TEST_F(ReadAheadTest, ARequestThatFailedAheadIsSentAgain) {
  bucket.fails_ahead = true;
  EXPECT_TRUE(ReadFrom(0) == bucket.bytes);
}

TEST_F(ReadAheadTest, TwelveReadersDoNotPushOutEachOthersBlocks) {
  constexpr std::size_t kReaders = 12, kFrame = 300'001;
  {
    ReadAhead ranges(bucket);
    for (std::size_t at = 0; at < bucket.bytes.size(); at += kFrame) {
      for (std::size_t reader = 0; reader < kReaders; ++reader)
        Must(ranges.Read({std::to_string(reader), bucket.bytes.size()}, at, kFrame));
    }
  }
  EXPECT_EQ(bucket.fetched, kReaders * bucket.bytes.size());
}

TEST(LargeFramesTest, AFrameIsDecodedAgainOnlyOnceNobodyHoldsIt) {
  LargeFrames frames;
  int decoded = 0;
  const auto load = [&] {
    return Must(frames.FindOrLoad({SegmentId{1}, FilePos{4}}, 3, [&]() -> Result<Chunk> {
      ++decoded;
      const std::shared_ptr<char[]> memory = std::make_unique<char[]>(3);
      return Chunk{memory, FilePos{4}, {memory.get(), 3}};
    }));
  };
  Chunk first = load();
  EXPECT_EQ(load().events.data(), first.events.data());
  EXPECT_EQ(decoded, 1);
  first = {};
  load();
  EXPECT_EQ(decoded, 2);
}

}  // namespace
}  // namespace binrelay::test
