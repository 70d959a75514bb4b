#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apply/dialect/plan/traits.h"
#include "apply/schema/table.h"

namespace binrelay {

// Turns the source's definitions into the nearest that the target can hold, and keeps a list of
// what differs. Whatever the source's table can hold, the result can too.
class Translator {
 public:
  Translator(schema::ServerVersion source, const DdlTraits& target)
      : source_(source), target_(target) {}

  schema::ServerVersion source() const { return source_; }
  const DdlTraits& target() const { return target_; }

  schema::Table Translate(schema::Table table);
  schema::Expression Translate(schema::Expression expression);
  std::string TranslateCollation(const std::string& collation);

  // Each is kept once.
  void Note(std::string note);
  void Refuse(std::string why);
  const std::vector<std::string>& notes() const { return notes_; }
  const std::vector<std::string>& refusals() const { return refusals_; }

 private:
  // translate_columns.cc
  void TranslateColumn(schema::Column& column);
  void TranslateType(schema::Column& column);
  void TranslateCharset(schema::Column& column);
  void TranslateDefault(schema::Column& column);
  void TranslateGeneration(schema::Column& column);

  // translate_table.cc
  void TranslateOptions(schema::Table& table);
  bool TranslateIndex(schema::Index& index, const schema::Table& table);
  void UnhashIndex(schema::Index& index, const schema::Table& table);
  bool TranslateForeignKey(schema::ForeignKey& key, const schema::Table& table);
  void TranslatePartitions(schema::Partitioning& partitioning);
  bool TranslateCheck(schema::Check& check, const schema::Table& table);
  void KeyAutoIncrementColumn(schema::Table& table);

  // translate_text.cc
  void TranslateIntroducer(std::vector<schema::Term>& terms, std::size_t at);

  schema::ServerVersion source_;
  const DdlTraits& target_;
  std::vector<std::string> notes_;
  std::vector<std::string> refusals_;
};

// The source's table, as far as the target's copy and what was `last_known` of it can tell.
schema::Table AsOnSource(schema::Table on_target, const schema::Table* last_known,
                         schema::ServerVersion source);

// The default of a column of bytes, if it is not UTF-8. TiDB would store U+FFFD for each such byte.
std::optional<std::string> DefaultBytesNotInUtf8(const schema::Column& column);

}  // namespace binrelay
