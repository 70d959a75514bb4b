#include "apply/migrate/dump/chunk_numbers.h"

#include <fmt/core.h>

#include <set>

#include "base/text.h"

namespace binrelay {
namespace {

// With both --rows and --filesize, Dumpling adds four digits that count the files of one chunk.
constexpr std::size_t kDigitsWithPart = 13;
constexpr std::uint64_t kPartsOfChunk = 10'000;

void NoteGap(const DataFile& file, std::uint64_t number, bool has_parts, Dump& dump) {
  if (has_parts && number % kPartsOfChunk != 0) {
    dump.faults.emplace(
        file.table, Status::Corrupt(fmt::format("{}: the file before it, number {:013}, is missing",
                                                dump.PathOf(file.name), number - 1)));
  } else if (!has_parts && number > 1) {
    dump.warnings.push_back(
        fmt::format("{} follows a gap in the chunk numbers. Either a range of keys had no rows, or "
                    "a file is missing. Run binrelay diff to find out",
                    file.name));
  }
}

}  // namespace

std::string ChunkNumberOf(const DataFile& file) {
  const std::vector<std::string_view> parts = Split(WithoutCompression(file.name), '.');
  if (parts.size() < 4) return "";
  const std::string_view digits = parts[parts.size() - 2];
  return ParseUnsigned(digits) && !file.table.table.ends_with("." + std::string(digits))
             ? std::string(digits)
             : "";
}

void NoteGapsInChunks(Dump& dump) {
  std::map<TableName, std::map<std::uint64_t, const DataFile*>> tables;
  for (const DataFile& file : dump.data) {
    const std::optional<std::uint64_t> number = ParseUnsigned(ChunkNumberOf(file));
    if (number && !dump.row_counts.contains(file.table)) tables[file.table][*number] = &file;
  }
  for (const auto& [table, chunks] : tables) {
    for (const auto& [number, file] : chunks) {
      if (number == 0 || chunks.contains(number - 1)) continue;
      const bool has_parts = ChunkNumberOf(*file).size() == kDigitsWithPart;
      NoteGap(*file, number, has_parts, dump);
      if (!has_parts && number > 1) break;  // One warning is enough for a table.
    }
  }
}

}  // namespace binrelay
