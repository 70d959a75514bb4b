#include "apply/schema/parse/grammar.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay::schema {
namespace {

// Those that need no equals sign. With one, an engine of MariaDB can have any option.
constexpr std::string_view kTableOptionWords =
    "ENGINE COMMENT AUTO_INCREMENT AVG_ROW_LENGTH CHECKSUM TABLE_CHECKSUM COMPRESSION CONNECTION "
    "DELAY_KEY_WRITE ENCRYPTION INSERT_METHOD KEY_BLOCK_SIZE MAX_ROWS MIN_ROWS PACK_KEYS PASSWORD "
    "ROW_FORMAT STATS_AUTO_RECALC STATS_PERSISTENT STATS_SAMPLE_PAGES TABLESPACE STORAGE UNION "
    "AUTOEXTEND_SIZE ENGINE_ATTRIBUTE SECONDARY_ENGINE SECONDARY_ENGINE_ATTRIBUTE PAGE_CHECKSUM "
    "TRANSACTIONAL NODEGROUP";

std::string ReadOptionValue(Reader& in, const std::string& name) {
  if (name == "ENGINE" || name == "ROW_FORMAT") return in.Name();
  if (name == "COMMENT") return Quoted(in.String());
  Expression value;
  in.Sees("(") ? in.AppendBrackets(value) : in.AppendTerm(value);
  if (in.Accept(".") && in.Peek().kind == Token::Kind::kNumber)
    in.Next();  // A server drops the fraction.
  return value.Sql();
}

std::optional<OptionClause> AcceptOption(Reader& in) {
  OptionClause option;
  if (!in.Accept("STORAGE ENGINE")) {
    option.name = in.AcceptOneOf({"DATA DIRECTORY", "INDEX DIRECTORY"});
  } else {
    option.name = "ENGINE";
  }
  if (option.name.empty()) {
    const bool is_assigned =
        IsName(in.Peek()) && in.Peek(1).kind == Token::Kind::kSymbol && in.Peek(1).text == "=";
    if (!in.ok() || (!is_assigned && !in.SeesOneOf(kTableOptionWords))) return std::nullopt;
    option.name = ToUpper(in.Name());
  }
  in.Accept("=");
  option.value_span = {in.Peek().begin, in.Peek().end};
  option.value = ReadOptionValue(in, option.name);
  return option;
}

// Every partition has the table's engine, which may be said only here.
void ReadPartitionOptions(Reader& in, std::string& comment) {
  while (!in.AtEnd()) {
    if (!in.AcceptOneOf({"COMMENT =", "COMMENT"}).empty()) {
      comment = in.String();
      continue;
    }
    std::optional<OptionClause> option = AcceptOption(in);
    if (!option) return;
    if (option->name == "ENGINE") in.syntax().options.push_back(*std::move(option));
  }
}

void ReadBounds(Reader& in, Expression& bounds) {
  while (in.SeesOneOf("VALUES LESS THAN IN MAXVALUE DEFAULT")) in.AppendTerm(bounds);
  if (!bounds.empty() && bounds.terms.back().Is("THAN IN")) in.AppendBrackets(bounds);
}

Partition ReadPartition(Reader& in) {
  in.Accept("PARTITION");
  Partition partition{in.Name()};
  ReadBounds(in, partition.bounds);
  ReadPartitionOptions(in, partition.comment);
  if (!in.Accept("(")) return partition;
  do {
    in.Expect("SUBPARTITION");
    partition.subpartitions.push_back(in.Name());
    std::string comment;
    ReadPartitionOptions(in, comment);
  } while (in.Accept(","));
  in.Expect(")");
  return partition;
}

PartitionScheme ReadScheme(Reader& in, std::string_view count_word) {
  PartitionScheme scheme;
  scheme.method = in.AcceptOneOf({"LINEAR HASH", "LINEAR KEY", "HASH", "KEY", "RANGE COLUMNS",
                                  "LIST COLUMNS", "RANGE", "LIST"});
  if (scheme.method.empty()) in.Fail();
  if (in.Accept("ALGORITHM =") && in.Number() == 1) scheme.method += " ALGORITHM = 1";
  scheme.arguments = in.InBrackets();
  if (in.Accept(count_word)) scheme.count = in.Number();
  return scheme;
}

}  // namespace

bool AcceptTableOption(Reader& in) {
  Syntax& syntax = in.syntax();
  const std::size_t start = in.mark();
  const bool says_default = in.Accept("DEFAULT");
  if (AcceptCharset(in, syntax.default_charset)) return in.ok();
  if (in.Accept("START TRANSACTION")) {
    syntax.start_transaction = in.SpansSince(start);
    return true;
  }
  std::optional<OptionClause> option = AcceptOption(in);
  if (option ? option->name == "SEQUENCE" : says_default) in.Fail();
  if (option) syntax.options.push_back(*option);
  return option && in.ok();
}

Partitioning ReadPartitioning(Reader& in) {
  Partitioning partitioning{ReadScheme(in, "PARTITIONS")};
  if (in.Accept("SUBPARTITION BY")) partitioning.subscheme = ReadScheme(in, "SUBPARTITIONS");
  if (in.Sees("(")) partitioning.partitions = ReadPartitionList(in);
  return partitioning;
}

std::vector<Partition> ReadPartitionList(Reader& in) {
  std::vector<Partition> partitions;
  in.Expect("(");
  do {
    partitions.push_back(ReadPartition(in));
  } while (in.Accept(","));
  in.Expect(")");
  return partitions;
}

}  // namespace binrelay::schema
