#include "apply/dialect/tidb/definitions.h"

#include "apply/dialect/tidb/charsets.h"
#include "base/text.h"

namespace binrelay {
namespace {

// TiDB always behaves as with explicit_defaults_for_timestamp.
bool IsImplicitTimestamp(const Phrase& attributes, const TranslationContext& context) {
  const bool may_be_null = attributes.Find("NULL") && !attributes.Find("NOT NULL");
  return !context.statement.event.explicit_defaults_for_timestamp.value_or(true) &&
         attributes.Has(0, "TIMESTAMP") && !may_be_null && !attributes.Find("AS");
}

// The binlog lacks the rows that a cascade changes.
Status CheckActions(const Phrase& definition, bool is_enforced, std::string_view remedy) {
  const std::size_t reference = definition.Find("REFERENCES").value_or(definition.size());
  if (is_enforced ||
      (!definition.Find("CASCADE", reference) && !definition.Find("SET NULL", reference))) {
    return Status::Ok();
  }
  return Status::Diverged(
      "this TiDB would not carry out a foreign key's CASCADE or SET NULL, and the binlog lacks the "
      "rows that those change. " +
      std::string(remedy));
}

}  // namespace

bool IsKeyDefinition(const Phrase& definition) {
  return definition.HasOneOf(0, {"CONSTRAINT", "PRIMARY", "UNIQUE", "KEY", "INDEX", "FOREIGN",
                                 "FULLTEXT", "SPATIAL", "CHECK"});
}

Status TranslateKey(Phrase& definition, TranslationContext& context) {
  if (definition.Has(0, "SPATIAL")) return Status::Diverged("TiDB has no spatial indexes");
  if (definition.Has(0, "FULLTEXT")) {
    context.Note(definition.Take(0).Text() + " is left out, since TiDB cannot build it");
  }
  if (definition.Find("REFERENCES") && !context.enforces_foreign_keys) {
    context.Note("this TiDB takes a foreign key without enforcing it");
  }
  return CheckActions(definition, context.enforces_foreign_keys,
                      "That needs v6.6 or later, with tidb_enable_foreign_key");
}

Status TranslateColumn(Phrase& attributes, const std::string& inherited_charset,
                       TranslationContext& context) {
  if (attributes.HasOneOf(
          0, {"GEOMETRY", "POINT", "LINESTRING", "POLYGON", "MULTIPOINT", "MULTILINESTRING",
              "MULTIPOLYGON", "GEOMETRYCOLLECTION", "GEOMCOLLECTION", "VECTOR"})) {
    return Status::Diverged("TiDB cannot take the values of a column of type " +
                            ToUpper(attributes[0].text));
  }
  TRY(CheckActions(attributes, false,
                   "Write it as FOREIGN KEY, or leave it out if the source ignores a column's "
                   "REFERENCES, as MySQL does before 9.0"));
  attributes.Remove("VISIBLE");
  if (attributes.Remove("INVISIBLE")) context.Note("an INVISIBLE column becomes visible");
  if (context.statement.flavor == Flavor::kMariaDb && attributes.Accept("JSON")) {
    attributes.Insert(0, "LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin");
    context.Note("JSON becomes LONGTEXT, which it is in MariaDB");
  }
  if (IsImplicitTimestamp(attributes, context) && !attributes.Find("NOT NULL")) {
    attributes.Append("NOT NULL");
    context.Note("what the source implies for a TIMESTAMP is spelled out");
  }
  TranslateColumnCharset(attributes, inherited_charset, context);
  return Status::Ok();
}

bool MayFollowClock(const Phrase& attributes, const TranslationContext& context) {
  return IsImplicitTimestamp(attributes, context) && !attributes.Find("DEFAULT") &&
         !attributes.Find("ON UPDATE");
}

}  // namespace binrelay
