#include "apply/migrate/compare/row_tally.h"

#include <algorithm>

namespace binrelay {
namespace {

// Well below the usual limit on open files. Beyond it, the parts grow.
constexpr std::uint64_t kMostTallyFiles = 256;

}  // namespace

RowTally::RowTally(std::uint64_t rows, std::uint64_t rows_in_memory)
    : parts_(rows <= rows_in_memory ? 0 : std::min(rows / rows_in_memory + 1, kMostTallyFiles)) {}

Status RowTally::Add(const RowFingerprint& row, Side side) {
  const Entry entry{row, side};
  if (parts_.empty()) {
    entries_.push_back(entry);
    return Status::Ok();
  }
  Part& part = parts_[row.whole.front() % parts_.size()];
  if (!part.file) {
    TRY_ASSIGN(part.file, OpenTemporaryFile("diff"));
  }
  if (std::fwrite(&entry, sizeof entry, 1, part.file.get()) != 1)
    return TemporaryFileError("writing");
  ++part.entries;
  return Status::Ok();
}

Status RowTally::ForEachUnequal(const std::function<Status(const RowFingerprint&)>& visit) {
  if (parts_.empty()) return VisitUnequal(visit);
  for (Part& part : parts_) {
    if (part.entries == 0) continue;
    TRY(Load(std::move(part)));
    TRY(VisitUnequal(visit));
  }
  return Status::Ok();
}

Status RowTally::Load(Part part) {
  if (std::fseek(part.file.get(), 0, SEEK_SET) != 0) return TemporaryFileError("writing");
  entries_.resize(part.entries);
  if (std::fread(entries_.data(), sizeof(Entry), part.entries, part.file.get()) != part.entries)
    return TemporaryFileError("reading");
  return Status::Ok();
}

Status RowTally::VisitUnequal(const std::function<Status(const RowFingerprint&)>& visit) {
  std::ranges::sort(entries_, {}, &Entry::row);
  std::int64_t surplus = 0;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    surplus += static_cast<std::int64_t>(entries_[i].side);
    if (i + 1 < entries_.size() && entries_[i + 1].row == entries_[i].row) continue;
    if (surplus != 0) TRY(visit(entries_[i].row));
    surplus = 0;
  }
  return Status::Ok();
}

}  // namespace binrelay
