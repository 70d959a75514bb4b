#include "apply/schema/table_codec.h"

#include <string>

#include "tests/unit/schema/model.h"

namespace binrelay::test {
namespace {

// Each member differs from its default somewhere.
schema::Table TableWithEverything() {
  using enum schema::Term::Kind;
  const schema::Expression sum{{{kName, "a"}, {kSymbol, "+", true}, {kWord, "N"}, {kString, "é"}}};
  return {.name = {"d", "t"},
          .is_known = true,
          .engine = "innodb",
          .has_lacked_rollback = true,
          .collation = "latin1_bin",
          .columns = {{.name = "a",
                       .type = {"decimal", 300, 2, true, false},
                       .nullable = false,
                       .initial = {schema::Default::Kind::kExpression, sum},
                       .auto_increment = true,
                       .is_invisible = true,
                       .srid = 4326,
                       .comment = "c"},
                      {.name = "b",
                       .type = {.name = "set", .is_zerofill = true, .members = {"x", ""}},
                       .collation = "ascii_bin",
                       .updates_itself = true,
                       .generation = sum,
                       .is_stored = true,
                       .check = sum,
                       .hints = "h"},
                      {.name = "c", .type = {"blob"}, .is_invisible = true, .is_compressed = true}},
          .indexes = {{"k",
                       schema::Index::Kind::kUnique,
                       {{"a", {}, 7}, {"", sum, 0, true}},
                       true,
                       false,
                       true,
                       "p",
                       "c",
                       "h"},
                      {.name = "l", .parts = {{"b"}}, .is_implicit = true, .asks_for_hash = true}},
          .foreign_keys = {{"f", {"a"}, {"e", "p"}, {"id"}, "CASCADE", "SET NULL"}},
          .checks = {{"x", sum, false, true}},
          .partitioning = {{"RANGE", sum}, {"KEY", {}, 2}, {{"p0", sum, "c", {"s0", "s1"}}}},
          .options = {{"COMMENT", "'c'"}},
          .hints = "h"};
}

// That table in format 1. Never change it: a new format adds its own.
constexpr std::string_view kStoredInFormat1 =
    "0101640174000106696e6e6f6462010a6c6174696e315f62696e03016107646563696d616c01ac02010201000000"
    "0003040101610003012b0100014e000202c3a90000010000010001e6210001630001620373657400000001020178"
    "000961736369695f62696e0100000100040101610003012b0100014e000202c3a90001000000040101610003012b"
    "0100014e000202c3a900000168016304626c6f620000000000000100000000000001010000000002016b01020161"
    "00070000040101610003012b0100014e000202c3a900000101000101700163016800016c02010162000000000100"
    "000000010101660101610165017001026964074341534341444508534554204e554c4c010178040101610003012b"
    "0100014e000202c3a90000010552414e4745040101610003012b0100014e000202c3a90000034b45590002010270"
    "30040101610003012b0100014e000202c3a9000163020273300273310107434f4d4d454e54032763270168";

TEST(TableCodecTest, ReadsWhatItWrites) {
  const schema::Table view{{"d", "v"}, schema::Table::Kind::kView, true};
  for (const schema::Table& table : {TableWithEverything(), view, schema::Table()}) {
    EXPECT_EQ(Must(schema::DecodeTable(schema::EncodeTable(table))), table);
  }
}

TEST(TableCodecTest, ReadsAndWritesFormat1) {
  EXPECT_EQ(ToHex(schema::EncodeTable(TableWithEverything())), kStoredInFormat1);
  EXPECT_EQ(Must(schema::DecodeTable(Hex(kStoredInFormat1))), TableWithEverything());
}

TEST(TableCodecTest, RefusesWhatIsCutShortOrGoesOn) {
  const std::string stored = schema::EncodeTable(TableWithEverything());
  for (std::size_t size = 0; size < stored.size(); ++size) {
    EXPECT_TRUE(Fails(schema::DecodeTable(stored.substr(0, size)), Status::Code::kCorrupt)) << size;
  }
  EXPECT_TRUE(Fails(schema::DecodeTable(stored + '\0'), Status::Code::kCorrupt));
}

TEST(TableCodecTest, RefusesWhatNoTableCanBe) {
  const auto is_refused = [](void (*damage)(schema::Table&)) {
    schema::Table table = TableWithEverything();
    damage(table);
    return Fails(schema::DecodeTable(schema::EncodeTable(table)), Status::Code::kCorrupt);
  };
  EXPECT_TRUE(is_refused([](schema::Table& table) { table.indexes[0].parts.clear(); }));
  EXPECT_TRUE(
      is_refused([](schema::Table& table) { table.indexes[0].kind = schema::Index::Kind{5}; }));
  EXPECT_TRUE(is_refused([](schema::Table& table) { table.kind = schema::Table::Kind{3}; }));
}

TEST(TableCodecTest, NamesALaterFormat) {
  std::string stored = schema::EncodeTable({});
  stored[0] = 2;
  EXPECT_TRUE(Fails(schema::DecodeTable(stored), Status::Code::kInvalid, "later version"));
  stored[0] = 0;
  EXPECT_TRUE(Fails(schema::DecodeTable(stored), Status::Code::kCorrupt));
}

}  // namespace
}  // namespace binrelay::test
