#include "apply/migrate/dump/dump_metadata.h"

#include <algorithm>
#include <map>

#include "apply/migrate/dump/sql_script.h"
#include "base/text.h"

namespace binrelay {
namespace {

// What stands under one heading.
struct Block {
  std::string heading;
  std::map<std::string, std::string> values;  // By lower-case name.
};

std::string_view Unquoted(std::string_view value) {
  value = Trim(value);
  const bool is_quoted = value.size() >= 2 && (value[0] == '"' || value[0] == '\'');
  return is_quoted ? value.substr(1, value.size() - 2) : value;
}

// About the dumped server itself, not about its own source.
bool IsOwn(const Block& block) {
  const std::string& line = block.heading;
  return line.starts_with("SHOW MASTER STATUS") || line.starts_with("SHOW BINARY LOG STATUS") ||
         line == "[master]" || line == "[source]";
}

// A line may be commented out, and come again without the mark. A GTID set goes on in the next line
// after a comma.
std::vector<Block> BlocksOf(std::string_view text) {
  std::vector<Block> blocks(1);
  std::string* unfinished = nullptr;
  for (std::string_view line : Split(text, '\n')) {
    line = Trim(line);
    if (line.starts_with('#')) line = Trim(line.substr(1));
    std::string* value = std::exchange(unfinished, nullptr);
    if (line.starts_with("SHOW ") || line.starts_with('[')) {
      blocks.push_back({std::string(line)});
      continue;
    }
    const std::size_t sign = line.find_first_of(":=");
    if (value == nullptr && sign == std::string_view::npos) continue;
    if (value == nullptr) {
      value = &blocks.back().values[ToLower(Trim(line.substr(0, sign)))];
      value->clear();
      line.remove_prefix(sign + 1);
    }
    value->append(line);
    if (line.ends_with(',') && IsOwn(blocks.back())) unfinished = value;
  }
  return blocks;
}

std::string FirstOf(const Block& block, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (block.values.contains(name)) return std::string(Unquoted(block.values.at(name)));
  }
  return "";
}

std::optional<Position> PositionOf(const Block& block) {
  return Position::Parse(FirstOf(block, {"log", "file", "source_log_file"}) + ":" +
                         FirstOf(block, {"pos", "position", "source_log_pos"}));
}

Result<DumpPosition> ReadPosition(std::vector<Block> blocks) {
  std::erase_if(blocks, [](const Block& block) { return !IsOwn(block); });
  if (blocks.empty()) blocks.emplace_back();
  const Result<GtidSet> gtids =
      GtidSet::Parse(FirstOf(blocks.front(), {"gtid", "executed_gtid_set"}));
  if (!gtids.ok()) return Status::Corrupt(gtids.status().ToString());
  DumpPosition found{PositionOf(blocks.front()), *gtids};
  if (!found.position && found.gtids.empty()) {
    found.objection =
        "the dump has no binlog position, as happens when mydumper 0.10 has dumped MySQL 8.4";
  } else if (PositionOf(blocks.back()) != found.position) {
    // Dumpling went on connecting after it took the first, and the source changed meanwhile.
    found.objection = "the dump has two positions, so it is not a consistent snapshot";
  }
  return found;
}

// Its heading is [`db`.`table`].
void NoteTable(const Block& block, DumpMetadata& metadata) {
  Tokens tokens = LexDumped(block.heading, true);
  const bool is_about_table = tokens.Accept("[") &&
                              tokens.Peek().kind == Token::Kind::kQuotedName &&
                              tokens.Peek(1).text == ".";
  if (!is_about_table || FirstOf(block, {"is_view", "is_sequence"}) == "1") return;
  const auto real_name = block.values.find("real_table_name");
  metadata.tables[tokens.Peek().text + "." + tokens.Peek(2).text] = {
      real_name == block.values.end() ? "" : std::string(Trim(real_name->second)),
      ParseUnsigned(FirstOf(block, {"rows"}))};
}

}  // namespace

Result<DumpMetadata> DumpMetadata::Parse(std::string_view text) {
  if (!Contains(text, "Finished dump at")) {
    return Status::Corrupt("the file has no 'Finished dump at' line, so the dump is unfinished");
  }
  const std::vector<Block> blocks = BlocksOf(text);
  DumpMetadata metadata;
  TRY_ASSIGN(metadata.position, ReadPosition(blocks));
  for (const Block& block : blocks) {
    NoteTable(block, metadata);
    if (block.heading.starts_with('[')) metadata.has_sections = true;
    // The release that added this key also changed the character set.
    if (block.values.contains("max-statement-size")) metadata.uses_table_charsets = true;
  }
  return metadata;
}

}  // namespace binrelay
