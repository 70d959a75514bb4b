#include "apply/schema/table_diff.h"

#include <string>
#include <vector>

#include "tests/unit/schema/model.h"

namespace binrelay::test {
namespace {

// What the diff makes of an ALTER TABLE of one table, in words.
std::string DiffAfter(const std::string& clauses) {
  SchemaModel model;
  model.Run(
      "CREATE TABLE t (a INT, b INT, c INT, d INT, KEY k (a, b), KEY l (c), CONSTRAINT f FOREIGN "
      "KEY (c) REFERENCES p (id), CONSTRAINT x CHECK (d > 0))");
  const schema::TableChange change = model.Run("ALTER TABLE t " + clauses).tables.at(0);
  EXPECT_TRUE(change.is_known()) << clauses;
  const auto diff = schema::TableDiff::Between(*change.before, *change.after, change.origins);
  std::vector<std::string> words;
  const auto add = [&words](const std::string& verb, const auto& elements) {
    for (const auto* element : elements) words.push_back(verb + element->name);
  };
  add("drop ", diff.dropped_columns);
  for (const schema::TableDiff::ColumnEdit& edit : diff.columns) {
    const std::string place = !edit.after           ? ""
                              : edit.after->empty() ? " first"
                                                    : " after " + *edit.after;
    words.push_back((edit.from != nullptr ? edit.from->name + " to " : "add ") + edit.to->name +
                    place);
  }
  add("drop key ", diff.dropped_indexes);
  add("add key ", diff.added_indexes);
  for (const auto& [from, to] : diff.altered_indexes) {
    words.push_back("key " + from->name + " to " + to->name);
  }
  add("drop foreign key ", diff.dropped_foreign_keys);
  add("add foreign key ", diff.added_foreign_keys);
  add("drop check ", diff.dropped_checks);
  add("add check ", diff.added_checks);
  return Join(words, ", ");
}

TEST(TableDiffTest, AnotherSpellingIsNoChange) {
  EXPECT_EQ(DiffAfter("MODIFY a INTEGER(11) NULL DEFAULT NULL FIRST"), "");
  EXPECT_EQ(DiffAfter("DROP KEY k, ADD INDEX k USING BTREE (A ASC, B)"), "");
  EXPECT_EQ(DiffAfter("DROP CHECK x, ADD CONSTRAINT x CHECK (`D`>0)"), "");
}

TEST(TableDiffTest, MovesTheFewestColumns) {
  EXPECT_EQ(DiffAfter("MODIFY a INT AFTER d"), "a to a after d");
  EXPECT_EQ(DiffAfter("MODIFY b INT FIRST, MODIFY c INT AFTER b, MODIFY d INT AFTER c"),
            "a to a after d");
  EXPECT_EQ(DiffAfter("ADD e INT FIRST, MODIFY b BIGINT"), "add e first, b to b");
}

TEST(TableDiffTest, KeysFollowARenamedColumnAndChecksDoNot) {
  EXPECT_EQ(DiffAfter("CHANGE a c INT, CHANGE c a INT"), "a to c, c to a");
  EXPECT_EQ(DiffAfter("RENAME COLUMN d TO e"), "d to e, drop check x, add check x");
}

TEST(TableDiffTest, WhatUsesADroppedColumnIsMadeAgain) {
  EXPECT_EQ(DiffAfter("DROP b"), "drop b, drop key k, add key k");
  EXPECT_EQ(DiffAfter("DROP b, ADD b INT"), "drop b, add b after d, drop key k, add key k");
}

TEST(TableDiffTest, RenamesAKeyOnlyToAFreeName) {
  EXPECT_EQ(DiffAfter("RENAME KEY k TO m, ALTER INDEX l INVISIBLE"), "key k to m, key l to l");
  EXPECT_EQ(DiffAfter("RENAME KEY k TO l, RENAME KEY l TO k"),
            "drop key k, drop key l, add key l, add key k");
}

TEST(TableDiffTest, AForeignKeyWithAnotherActionIsMadeAgain) {
  EXPECT_EQ(DiffAfter("DROP FOREIGN KEY f, ADD CONSTRAINT f FOREIGN KEY (c) REFERENCES p (id) "
                      "ON DELETE CASCADE"),
            "drop foreign key f, add foreign key f");
}

}  // namespace
}  // namespace binrelay::test
