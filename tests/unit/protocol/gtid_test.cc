// GTIDs and their sets, for MySQL and MariaDB.

#include <set>

#include "protocol/binlog/gtid_filter.h"
#include "tests/support/binlog_generator.h"
#include "tests/unit/checks.h"

namespace binrelay::test {
namespace {

using Code = Status::Code;

// Writes out A and B as UUIDs.
std::string Spell(std::string_view text) {
  std::string spelled;
  for (const char c : text) {
    spelled += c == 'A'   ? "3e11fa47-71ca-11e1-9e33-c80aa9429562"
               : c == 'B' ? "aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee"
                          : std::string(1, c);
  }
  return spelled;
}

GtidSet Set(std::string_view text) { return Must(GtidSet::Parse(Spell(text))); }
Gtid One(std::string_view text) { return Gtid::Parse(Spell(text)).value(); }

GtidSet ThroughStoredForm(const GtidSet& set) {
  std::string bytes;
  ByteWriter out(bytes);
  set.Write(out);
  ByteReader in(bytes);
  GtidSet read = GtidSet::Read(in);
  EXPECT_TRUE(in.finished());
  ByteReader cut(Bytes(bytes).substr(0, bytes.size() - 1));
  EXPECT_TRUE(GtidSet::Read(cut).empty() && !cut.ok());
  return read;
}

// A set as the plain list of its members.
using Model = std::set<std::pair<GtidOrigin, std::uint64_t>>;
constexpr std::uint64_t kHighest = 24;

std::vector<GtidOrigin> Origins() {
  return {One("A:1").origin, One("A:blue:1").origin, One("B:1").origin};
}

std::pair<GtidSet, Model> DrawSet(Random& random) {
  const std::vector<GtidOrigin> origins = Origins();
  std::pair<GtidSet, Model> drawn;
  for (auto left = random.Below(std::uint64_t{2} << random.Below(8)); left > 0; --left) {
    const Gtid gtid{random.Pick(origins), random.Between(1, kHighest)};
    drawn.first.Add(gtid);
    drawn.second.emplace(gtid.origin, gtid.number);
  }
  return drawn;
}

// Equal sets must also compare equal, however they were built.
void ExpectSame(const GtidSet& set, const Model& model) {
  GtidSet rebuilt;
  for (const GtidOrigin& origin : Origins()) {
    for (std::uint64_t number = 0; number <= kHighest + 1; ++number) {
      ASSERT_EQ(set.Contains(Gtid{origin, number}), model.contains({origin, number}));
      if (model.contains({origin, number})) rebuilt.Add(Gtid{origin, number});
    }
  }
  EXPECT_TRUE(set == rebuilt) << set.ToString();
  EXPECT_EQ(set.empty(), model.empty());
}

TEST(GtidSetTest, TheAlgebraMatchesANaiveModel) {
  ForEachSeed(1000, [](std::uint64_t seed) {
    Random random(seed);
    const auto [a, a_model] = DrawSet(random);
    const auto [b, b_model] = DrawSet(random);
    Model rest = a_model;
    Model both = a_model;
    for (const auto& member : b_model) {
      rest.erase(member);
      both.insert(member);
    }
    GtidSet sum = a;
    sum.Add(b);
    ExpectSame(sum, both);
    ExpectSame(a.Minus(b), rest);
    EXPECT_EQ(a.Contains(b), both == a_model);
    EXPECT_EQ(a.Intersects(b), rest != a_model);
    const Uuid uuid = One("A:1").origin.uuid;
    std::erase_if(both, [&](const auto& member) { return member.first.uuid != uuid; });
    ExpectSame(sum.Of(uuid), both);
  });
}

TEST(GtidSetTest, EveryFormIsReadBack) {
  ForEachSeed(500, [](std::uint64_t seed) {
    Random random(seed);
    const auto [set, model] = DrawSet(random);
    EXPECT_TRUE(Must(GtidSet::Parse(set.ToString())) == set) << set.ToString();
    EXPECT_TRUE(Must(GtidSet::DecodeMySql(set.EncodeMySql())) == set);
    EXPECT_TRUE(ThroughStoredForm(set) == set);
    GtidNumbers numbers;
    for (const auto& [origin, number] : model) numbers[origin].insert(number);
    EXPECT_EQ(ToHex(set.EncodeMySql()), ToHex(PreviousGtidsDraft(numbers).body));
  });
}

TEST(GtidSetTest, TextIsNormalised) {
  const std::vector<std::pair<Bytes, Bytes>> cases = {
      {"", ""},
      {" , ", ""},
      {"A", ""},
      {"A:7:1-3:2-4:5", "A:1-5:7"},
      {"B:1, \\nA:2,\r\n B : 2 - 3 ,", "A:2,\nB:1-3"},
      {"A:red:1:Tag_2:4:3,A:9", "A:9:red:1:tag_2:3-4"},
      {"A:1-9223372036854775806", "A:1-9223372036854775806"},
      {"7-2-9, 0-1-5", "0-1-5,7-2-9"},
      {"0-1-18446744073709551615", "0-1-18446744073709551615"}};
  for (const auto& [text, normal] : cases) {
    EXPECT_EQ(Set(text).ToString(), Spell(normal));
    EXPECT_TRUE(ThroughStoredForm(Set(text)) == Set(text)) << text;
  }
  EXPECT_TRUE(Must(GtidSet::Parse(ToUpper(Spell("A:1")))) == Set("A:1"));
}

TEST(GtidSetTest, MalformedTextIsRefused) {
  for (const Bytes text :
       {"x", "A:", "A:0", "A:5-4", "A:1-", "A:1-2-3", "A:-1", "A:1x", "A:9223372036854775807",
        "A0:1", ":1", "A:1 B:1", "A:a_tag_that_is_one_byte_too_long33:1", "0-1", "0-1-2-3",
        "4294967296-1-1", "0-1-x"}) {
    EXPECT_TRUE(Fails(GtidSet::Parse(Spell(text)), Code::kInvalid, "is not a GTID set")) << text;
  }
  for (const Bytes text : {"A", "A:0", "A:1-2", "A:1:2", "A::2", "A:x:y:1", "0-1"}) {
    EXPECT_FALSE(Gtid::Parse(Spell(text))) << text;
  }
  for (const Bytes text : {"A:7", "A:blue:7", "0-1-7"}) {
    EXPECT_EQ(One(text).ToString(), Spell(text));
  }
}

TEST(GtidSetTest, TheTaggedFormIsMySqls) {
  // The body of a Previous_gtids event of 8.4.2, and how that server printed it.
  const std::string real = Hex(
      "01030000000000013e11fa4771ca11e19e33c80aa942956200020000000000000001000000000000000300000000"
      "000000070000000000000008000000000000003e11fa4771ca11e19e33c80aa942956208626c7565010000000000"
      "00002c010000000000002d01000000000000aaaaaaaabbbbccccddddeeeeeeeeeeee0a7265645f31010000000000"
      "000005000000000000000600000000000000");
  const GtidSet set = Must(GtidSet::DecodeMySql(real));
  EXPECT_EQ(set.ToString(), Spell("A:1-2:7:blue:300,\nB:red_1:5"));
  EXPECT_EQ(ToHex(set.EncodeMySql()), ToHex(real));
  for (std::size_t size = 0; size < real.size(); ++size) {
    EXPECT_TRUE(Fails(GtidSet::DecodeMySql(real.substr(0, size)), Code::kProtocol)) << size;
  }
}

TEST(GtidSetTest, ImpossibleCountsAndRunsAreRefused) {
  struct Case {
    std::uint64_t entries, runs, first, end;
  };
  constexpr std::uint64_t kHuge = std::uint64_t{1} << 55;
  for (const auto& [entries, runs, first, end] :
       {Case{kHuge, 1, 1, 2}, {1, kHuge, 1, 2}, {1, 1, 0, 2}, {1, 1, 2, 2}, {1, 1, 1, 0}}) {
    std::string bytes;
    ByteWriter(bytes).U64(entries).Zeros(Uuid::kBytes).U64(runs).U64(first).U64(end);
    EXPECT_TRUE(Fails(GtidSet::DecodeMySql(bytes), Code::kProtocol)) << ToHex(bytes);
  }
}

TEST(MariaDbGtidTest, TheLastWriterOfEachDomainIsThePosition) {
  GtidSet set = Set("0-2-9,0-1-4,7-1-2");
  EXPECT_EQ(set.ToString(), "0-1-4,7-1-2");
  EXPECT_EQ(set.ToMariaDbState(), "0-2-9,0-1-4,7-1-2");
  EXPECT_TRUE(ThroughStoredForm(set) == set);
  EXPECT_TRUE(set.Contains(One("0-2-3")) && !set.Contains(One("0-1-5")));
  EXPECT_FALSE(set.Latest(1));
  EXPECT_EQ(set.Of(2).ToString(), "0-2-9");
  set.Add(One("0-2-9"));  // Seen again after a failover.
  EXPECT_EQ(set.ToString(), "0-1-4,7-1-2");
  set.Add(Set("0-3-10,0-2-11"));
  EXPECT_EQ(set.ToMariaDbState(), "0-1-4,0-3-10,0-2-11,7-1-2");
  EXPECT_EQ(set.Minus(Set("0-2-11,0-1-4")).ToString(), "0-3-10,7-1-2");
}

// A consumer stops anywhere, and is served from any earlier point.
TEST(GtidFilterTest, SkipsExactlyWhatTheConsumerHas) {
  ForEachSeed(200, [](std::uint64_t seed) {
    Random random(seed);
    const Flavor flavor = seed % 2 == 0 ? Flavor::kMySql : Flavor::kMariaDb;
    BinlogGenerator source(seed, {.flavor = flavor, .several_origins = true, .tags = true});
    std::vector<GtidSet> logged(1);
    for (int i = 0; i < 20; ++i) {
      source.Add(Shape::kEmpty);
      logged.push_back(logged.back());
      logged.back().Add(*source.transactions().back().gtid);
    }
    const std::size_t stop = random.Below(logged.size());
    GtidFilter filter(flavor, Must(GtidSet::Parse(logged[stop].ToString())));
    for (std::size_t i = 0; i < logged.size(); ++i) {
      EXPECT_EQ(filter.Covers(logged[i]), i <= stop) << i;
    }
    const std::size_t start = random.Between(0, stop);
    filter.StartAt(logged[start], logged.back());
    for (std::size_t i = start; i < source.transactions().size(); ++i) {
      EXPECT_EQ(Must(filter.Has(*source.transactions()[i].gtid)), i < stop) << i;
    }
  });
}

TEST(GtidFilterTest, AMariaDbPositionThatTheLogPassesIsRefusedUnlessItComesLater) {
  GtidFilter filter(Flavor::kMariaDb, Set("0-2-5"));
  filter.StartAt(Set("0-1-3"), Set("0-1-9"));
  EXPECT_TRUE(Must(filter.Has(One("0-1-4"))));
  EXPECT_FALSE(Must(filter.Has(One("1-1-1"))));
  EXPECT_TRUE(Fails(filter.Has(One("0-1-5")), Code::kServer, "GTID 0-2-5, which is not in"));

  filter.StartAt(Set("0-1-3"), Set("0-1-9,0-2-6"));  // As without gtid_strict_mode.
  EXPECT_TRUE(Must(filter.Has(One("0-1-9"))));
  EXPECT_TRUE(Must(filter.Has(One("0-2-5"))));
  EXPECT_FALSE(Must(filter.Has(One("0-2-6"))));
}

}  // namespace
}  // namespace binrelay::test
