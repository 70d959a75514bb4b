#include "apply/migrate/import/dump_metadata.h"

#include <map>

#include "base/text.h"

namespace binrelay {
namespace {

// The values of one block, by lower-case name.
using Block = std::map<std::string, std::string>;

std::string_view Unquoted(std::string_view value) {
  value = Trim(value);
  const bool is_quoted = value.size() >= 2 && (value[0] == '"' || value[0] == '\'');
  return is_quoted ? value.substr(1, value.size() - 2) : value;
}

bool IsOwnHeading(std::string_view line) {
  return line.starts_with("SHOW MASTER STATUS") || line.starts_with("SHOW BINARY LOG STATUS") ||
         line == "[master]" || line == "[source]";
}

// Those about the dumped server itself, not about its own source. A line may be commented out, and
// a GTID set goes on in the next line after a comma.
std::vector<Block> OwnBlocks(std::string_view text) {
  std::vector<Block> blocks;
  bool is_own = false;
  std::string* unfinished = nullptr;
  for (std::string_view line : Split(text, '\n')) {
    line = Trim(line);
    if (line.starts_with('#')) line = Trim(line.substr(1));
    std::string* value = std::exchange(unfinished, nullptr);
    if (line.starts_with("SHOW ") || line.starts_with('[')) {
      is_own = IsOwnHeading(line);
      if (is_own) blocks.emplace_back();
      continue;
    }
    const std::size_t sign = line.find_first_of(":=");
    if (value == nullptr && (!is_own || sign == std::string_view::npos)) continue;
    if (value == nullptr) {
      value = &blocks.back()[ToLower(Trim(line.substr(0, sign)))];
      line.remove_prefix(sign + 1);
    }
    value->append(line);
    if (line.ends_with(',')) unfinished = value;
  }
  return blocks;
}

std::string FirstOf(const Block& block, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (block.contains(name)) return std::string(Unquoted(block.at(name)));
  }
  return "";
}

std::optional<Position> PositionOf(const Block& block) {
  return Position::Parse(FirstOf(block, {"log", "file", "source_log_file"}) + ":" +
                         FirstOf(block, {"pos", "position", "source_log_pos"}));
}

}  // namespace

Result<DumpMetadata> DumpMetadata::Parse(std::string_view text) {
  if (!Contains(text, "Finished dump at")) {
    return Status::Corrupt("it has no 'Finished dump at' line, so the dump is unfinished");
  }
  const std::vector<Block> blocks = OwnBlocks(text);
  DumpMetadata metadata;
  if (blocks.empty()) return metadata;
  metadata.position = PositionOf(blocks.front());
  metadata.is_inexact = PositionOf(blocks.back()) != metadata.position;
  const Result<GtidSet> gtids =
      GtidSet::Parse(FirstOf(blocks.front(), {"gtid", "executed_gtid_set"}));
  if (!gtids.ok()) return Status::Corrupt(gtids.status().ToString());
  metadata.gtids = *gtids;
  return metadata;
}

}  // namespace binrelay
