// Binlog events: transaction boundaries, the events of a dump, and names and positions.

#include "protocol/binlog/control_events.h"
#include "protocol/binlog/describe.h"
#include "protocol/binlog/mariadb_compat.h"
#include "protocol/binlog/transaction_tracker.h"
#include "tests/support/binlog_generator.h"
#include "tests/unit/checks.h"

namespace binrelay::test {
namespace {

using Code = Status::Code;
using Role = TransactionTracker::Role;
using Xa = Transaction::Xa;

// Events that MySQL 8.4.2 wrote.
constexpr Bytes kRealFormat =
    "22272e6b0f010000007b0000007f00000000000400382e342e32000000000000000000000000000000000000000000"
    "0000000000000000000000000000000000000000000000000000000013000d0008000000000400040000006300041a"
    "08000000000000020000000a0a0a2a2a001234000a28000001b10f4c42";
constexpr Bytes kRealTaggedGtid =
    "22272e6b2a01000000510000002701000000000274000002027c22e9038ee22903228503790266210314a502845502"
    "c40461090608626c756508000a040c7f1a17adfc7063061081031293d009e96254e0";
constexpr Bytes kRealGtid =
    "22272e6b21010000004f00000081010000000000f0290f1c003b11f29bf302fc000000010100000000000000020000"
    "0000000000000100000000000000ef34adfc706306fc1501123a0100ce5bd432";
constexpr Bytes kRealCompressedXaPrepare =
    "22272e6b2801000000c60000004702000000000201000303fc24010101a30028b52ffd602400cd040082c71b28806b"
    "1a03333003333017d10441373603fea3889c20ae03bae788ed83408176493b0f08a94db64c0115cae4cfbffd800d08"
    "c7a3da63de0e8433dfc9b37427e613826bd2a8212903ea4aba800aa8fb2c0865451eb56b3217ec18b8703c3a4b8639"
    "4fb5f9e5837743434bfe6cd7a4511100a00482ab32f400e4b1ac42120205c3000ba716e24a06b80379a30b06594c83"
    "a6012603f002117ee693";
constexpr Bytes kRealXaCommit =
    "22272e6b02010000005f000000f3020000080008000000000000000400001d000000000000012000a0450000000006"
    "0373746404ff00ff00210012ff0073686f7000584120434f4d4d495420582736313632272c58273633272c371125b3"
    "9d";

// Valid as long as `bytes`.
Event Checked(const std::string& bytes) {
  const Event event = Must(Event::Parse(bytes, true));
  EXPECT_TRUE(event.ChecksumMatches());
  return event;
}

std::string Rendered(const Draft& draft) { return Render(draft, {1, 1, 0, true}); }

Draft Cut(Draft draft, std::size_t size) {
  draft.body.resize(size);
  return draft;
}

void ExpectTransaction(const Transaction& found, const GeneratedTransaction& expected) {
  EXPECT_TRUE(found.gtid == expected.gtid);
  EXPECT_EQ(FormatTime(found.time), FormatTime(expected.time));
  EXPECT_EQ(found.xa == Xa::kPrepares ? found.xid : "", expected.prepares_xid);
  EXPECT_EQ(found.xa == Xa::kDecides ? found.xid : "", expected.decides_xid);
}

TEST(TrackerTest, FindsTheEdgesOfEveryShape) {
  ForEachSeed(100, [](std::uint64_t seed) {
    Random random(seed);
    BinlogGenerator source(seed, BinlogOptions::Draw(random));
    for (std::size_t shape = 0; shape < kShapeCount; ++shape) {
      source.Add(static_cast<Shape>(shape));
      source.AddRandom(random.Below(2));
    }
    source.Rotate();
    TransactionTracker tracker;
    auto next = source.transactions().begin();
    FilePos start = kFirstEventPos;
    for (const Event& event : source.files().front().Events()) {
      Role role = Role::kBetween;
      if (next != source.transactions().end() && start >= next->start) {
        role = start == next->start ? Role::kBegins : Role::kInside;
        if (start + event.size() == next->end()) role = Role::kEnds;
      }
      ASSERT_EQ(Must(tracker.OnEvent(event)), role) << "at " << start.value;
      EXPECT_EQ(tracker.inside(), role == Role::kBegins || role == Role::kInside);
      if (role == Role::kEnds) ExpectTransaction(tracker.transaction(), *next++);
      start += event.size();
    }
    EXPECT_TRUE(next == source.transactions().end());
  });
}

TEST(TrackerTest, MatchesARealCompressedXaPrepareWithItsCommit) {
  TransactionTracker tracker;
  for (const auto& [last, xa] :
       {std::pair{kRealCompressedXaPrepare, Xa::kPrepares}, {kRealXaCommit, Xa::kDecides}}) {
    EXPECT_EQ(Must(tracker.OnEvent(Checked(Hex(kRealGtid)))), Role::kBegins);
    EXPECT_EQ(Must(tracker.OnEvent(Checked(Hex(last)))), Role::kEnds);
    EXPECT_EQ(tracker.transaction().xa, xa);
    EXPECT_EQ(tracker.transaction().xid, "X'6162',X'63',7");
  }
}

TEST(TrackerTest, MisplacedAndMalformedEventsAreErrors) {
  const Draft gtid = MySqlGtidDraft({});
  const Draft begin = QueryDraft("BEGIN");
  const Draft payload = PayloadDraft({QueryDraft("XA START X'61',X'',1"), XidDraft(1)});
  const Gtid tagged{GtidOrigin::MySql({}, "No Tag"), 1};
  const std::vector<std::pair<Drafts, Bytes>> cases = {
      {{begin}, "outside a transaction"},
      {{gtid, begin, XidDraft(1), XidDraft(2)}, "outside a transaction"},
      {{gtid, begin, gtid}, "inside a transaction"},
      {{gtid, RotateDraft("b.2")}, "inside a transaction"},
      {{Cut(gtid, 24)}, "malformed GTID"},
      {{MySqlGtidDraft({.gtid = Gtid()})}, "malformed GTID"},
      {{MySqlGtidDraft({.gtid = tagged})}, "malformed GTID"},
      {{Draft{EventType::kTaggedGtid, "\2\6"}}, "malformed GTID"},
      {{Cut(MariaDbGtidDraft({GtidOrigin(), 1}, 0x4c, {"name"}), 20)}, "malformed GTID"},
      {{gtid, Cut(begin, 20)}, "malformed Query"},
      {{gtid, begin, Cut(XaPrepareDraft({"name"}, false), 15)}, "malformed XA_prepare"},
      {{gtid, Cut(payload, 4)}, "header is cut short"},
      {{gtid, Draft{payload.type, Hex("02010500")}}, "unknown compression"},
      {{gtid, Draft{payload.type, Hex("00") + "not zstd"}}, "Transaction_payload"},
      {{gtid, Cut(payload, payload.body.size() - 5)}, "Transaction_payload"}};
  for (const auto& [drafts, cause] : cases) {
    TransactionTracker tracker;
    Status last;
    for (const Draft& draft : drafts) {
      Must(last);
      last = tracker.OnEvent(Checked(Rendered(draft))).status();
    }
    EXPECT_TRUE(Fails(last, Code::kProtocol, cause)) << cause;
  }
}

TEST(EventTest, ReadsARealTaggedGtid) {
  const GtidEvent event = Must(ParseGtidEvent(Checked(Hex(kRealTaggedGtid))));
  EXPECT_EQ(event.gtid.value().ToString(), "3e11fa47-71ca-11e1-9e33-c80aa9429562:blue:300");
  EXPECT_EQ(event.time.time_since_epoch().count(), 1798186786952986);
}

TEST(EventTest, DescribesAsShowBinlogEventsDid) {
  const std::vector<std::pair<Bytes, Bytes>> cases = {
      {kRealFormat, "Format_desc Server ver: 8.4.2, Binlog ver: 4"},
      {kRealGtid, "Gtid SET @@SESSION.GTID_NEXT= 'f0290f1c-003b-11f2-9bf3-02fc00000001:1'"},
      {kRealTaggedGtid,
       "Gtid_tagged_log_event SET @@SESSION.GTID_NEXT= "
       "'3e11fa47-71ca-11e1-9e33-c80aa9429562:blue:300'"},
      {kRealXaCommit, "Query XA COMMIT X'6162',X'63',7"}};
  for (const auto& [hex, expected] : cases) {
    const std::string bytes = Hex(hex);
    const Event event = Checked(bytes);
    EXPECT_EQ(std::string(EventTypeName(event.type())) + " " + DescribeEvent(event), expected);
  }
  EXPECT_EQ(EventTypeName(EventType{255}), "Unknown");
}

TEST(EventTest, AFormatDescriptionIsTheSameAfterWhatADumpDoesToIt) {
  const auto format = [](std::uint32_t time, std::uint32_t created, std::uint64_t start) {
    return Render(FormatDescriptionDraft(Flavor::kMySql, created, true), {time, 1, start, true});
  };
  EXPECT_EQ(Must(ParseFormatDescription(Checked(format(9, 9, 4)))).created, 9U);
  EXPECT_EQ(AsResumed(format(9, 9, 4)), format(9, 0, 4));
  EXPECT_EQ(AsOutOfPlace(format(9, 9, 4)), format(9, 0, 0));
  EXPECT_TRUE(SameFormatDescription(format(9, 9, 4), format(9, 0, 0)));
  EXPECT_FALSE(SameFormatDescription(format(9, 9, 4), format(10, 9, 4)));
}

TEST(EventTest, AnUnknownOrShortFormatDescriptionIsRefused) {
  constexpr std::size_t kVersion = 0, kHeaderLength = 56;
  const Draft sound = FormatDescriptionDraft(Flavor::kMySql, 0, true);
  const auto parse = [](const Draft& draft) {
    return ParseFormatDescription(Checked(Rendered(draft)));
  };
  for (const std::size_t at : {kVersion, kHeaderLength, sound.body.size() - 1}) {
    Draft draft = sound;
    ++draft.body[at];
    EXPECT_TRUE(Fails(parse(draft), Code::kProtocol, "unknown binlog format")) << at;
  }
  EXPECT_TRUE(Fails(parse(Cut(sound, kHeaderLength + 1)), Code::kProtocol, "malformed"));
}

TEST(EventTest, TheEventsOfADumpAreAsServersMakeThem) {
  EXPECT_EQ(ToHex(DumpEvents{1, false}.Rotate({"binlog.000002"})),  // As from MySQL 8.4.2.
            "000000000401000000280000000000000020000400000000000000" + ToHex("binlog.000002"));
  const DumpEvents events{1, true};
  const Position far{"b.1", FilePos{0x100000005}};
  EXPECT_EQ(Must(ParseRotate(Checked(events.Rotate(far)))), far);
  EXPECT_EQ(Checked(events.Heartbeat(far)).log_pos(), 5U);
  EXPECT_EQ(ToHex(Checked(events.Heartbeat(far)).body()), ToHex("b.1"));
  EXPECT_EQ(ToHex(Checked(events.HeartbeatV2(far)).body()), "0103622e310209fe050000000100000000");
  for (const Bytes position : {"", "0-1-5,7-2-9"}) {
    const std::string list = events.GtidList(Must(GtidSet::Parse(position)), FilePos{9});
    EXPECT_EQ(Must(ParsePreviousGtids(Checked(list))).ToString(), position);
  }
}

// S: sent as it is. D: dropped. R: replaced by a harmless event. B: replaced by BEGIN. E: an error.
char FateOf(const MariaDbClient& client, const Draft& draft) {
  const std::string event = Rendered(draft);
  const auto replacement = client.Replacement(Checked(event));
  if (!replacement.ok()) return 'E';
  if (!*replacement) return 'S';
  if ((*replacement)->empty()) return 'D';
  const Event stand_in = Checked(**replacement);
  EXPECT_EQ(stand_in.size(), event.size());
  if (stand_in.type() == EventType::kUserVar) return 'R';
  const Bytes sql = Must(ParseQueryEvent(stand_in)).sql;
  return sql == "BEGIN" ? 'B' : sql.starts_with('#') ? 'R' : '?';
}

TEST(MariaDbClientTest, GetsWhatItsCapabilityAllows) {
  const Gtid gtid{GtidOrigin::MariaDb(0, 1), 5};
  const Draft annotation{EventType::kAnnotateRows, "INSERT INTO stock VALUES (1)"};
  const std::vector<std::pair<Draft, Bytes>> cases = {
      {annotation, "RSDDD"},
      {CheckpointDraft("b.1"), "RRDSS"},
      {GtidListDraft({}), "RRDDS"},
      {MariaDbGtidDraft(gtid, 0x0c, {}), "BBBBS"},
      {MariaDbGtidDraft(gtid, 0x0e, {}), "BBBBS"},
      {MariaDbGtidDraft(gtid, 0x29, {}), "RRDDS"},
      {MariaDbGtidDraft(gtid, 0x4c, {"a long name"}), "EEEES"},
      {XidDraft(1), "SSSSS"}};
  for (const auto& [draft, expected] : cases) {
    std::string fates;
    for (unsigned level = 0; level <= 4; ++level) fates += FateOf({level}, draft);
    EXPECT_EQ(fates, expected) << EventTypeName(draft.type);
  }
  EXPECT_EQ(FateOf({.capability = 4, .wants_annotations = true}, annotation), 'S');
}

TEST(MariaDbClientTest, AReplacedEventHasTheTextThatClientsLookFor) {
  const std::string event = Rendered({EventType::kAnnotateRows, std::string(80, 'x')});
  const std::string stand_in = Must(MariaDbClient{0}.Replacement(Checked(event))).value();
  EXPECT_EQ(Must(ParseQueryEvent(Checked(stand_in))).sql,
            "# Dummy event replacing event type 160 that slave cannot handle.  ");
}

TEST(PositionTest, NamesAreSafeAndOrderedByNumber) {
  EXPECT_EQ(Position::Parse("a:b.000007:5000000000").value().ToString(), "a:b.000007:5000000000");
  for (const Bytes text :
       {"b.1", "b.1:", "b.1:-4", "b:4", "..:4", "../b.1:4", "a\\b.1:4", "\n.1:4"}) {
    EXPECT_FALSE(Position::Parse(text)) << text;
  }
  EXPECT_EQ(NextBinlogName("my.bin.000009"), "my.bin.000010");
  EXPECT_EQ(NextBinlogName("b.999999"), "b.1000000");
  EXPECT_TRUE(ComparePositions({"b.999999", FilePos{9}}, {"b.1000000"}) < 0);
  EXPECT_TRUE(ComparePositions({"b.1", FilePos{9}}, {"b.1"}) > 0);
  EXPECT_TRUE(ComparePositions({"a.1"}, {"b.2"}) == std::partial_ordering::unordered);
}

}  // namespace
}  // namespace binrelay::test
