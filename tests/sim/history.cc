#include "tests/sim/history.h"

#include <algorithm>

#include "base/checksum.h"
#include "protocol/binlog/transaction_events.h"

namespace binrelay::test {

void Fingerprint::Add(const Event& event) {
  value = Random(value ^ Xxh3(event.body()) ^ event.server_id()).Next() + event.timestamp();
}

const std::vector<Fingerprint>& History::fingerprints() const {
  while (fingerprints_.size() < size()) {
    const GeneratedTransaction& transaction = (*this)[fingerprints_.size()];
    Fingerprint& fingerprint = fingerprints_.emplace_back();
    Bytes rest = transaction.bytes;
    const bool checksummed = files()[transaction.file].checksummed;
    while (const auto event = TakeEvent(rest, checksummed)) fingerprint.Add(*event);
  }
  return fingerprints_;
}

void History::Copy(const History& from, std::size_t index, Duration later) {
  GeneratedTransaction copy = from[index];
  copy.time += later;
  copy.bytes.clear();
  Bytes rest = from[index].bytes;
  while (const auto event = TakeEvent(rest, from.files()[copy.file].checksummed)) {
    copy.bytes +=
        Render({event->type(), std::string(event->body()), event->flags()},
               {.server_id = event->server_id(), .checksummed = files().back().checksummed});
  }
  log_.Replicate(copy);
}

std::optional<std::size_t> History::FileNamed(std::string_view name) const {
  const auto found = std::ranges::find(files(), name, &GeneratedFile::name);
  if (found == files().end()) return std::nullopt;
  return static_cast<std::size_t>(found - files().begin());
}

std::size_t History::CountBefore(std::size_t file, FilePos offset) const {
  const auto after = std::ranges::partition_point(log_.transactions(), [&](const auto& other) {
    return other.file < file || (other.file == file && other.end() <= offset);
  });
  return static_cast<std::size_t>(after - log_.transactions().begin());
}

GtidSet History::GtidsOfFirst(std::size_t count) const {
  GtidSet gtids;
  for (std::size_t i = 0; i < count; ++i) {
    if ((*this)[i].gtid) gtids.Add(*(*this)[i].gtid);
  }
  return gtids;
}

bool History::IsBetweenTransactions(std::size_t file, FilePos offset) const {
  const std::size_t count = CountBefore(file, offset);
  const bool follows_one = count > 0 && (*this)[count - 1].file == file;
  const FilePos start = follows_one ? (*this)[count - 1].end() : kFirstEventPos;
  Bytes rest = Bytes(files()[file].bytes).substr(start.value, offset - start);
  while (const auto event = TakeEvent(rest, false)) {
    if (IsGtidEvent(event->type())) return false;
  }
  return rest.empty();
}

bool History::Holds(const Trail& trail) const {
  const std::optional<std::size_t> first = FileNamed(trail.front().name);
  if (!first || *first + trail.size() > files().size()) return false;
  std::size_t index = *first;
  return std::ranges::all_of(trail, [&](const FileCopy& copy) {
    const GeneratedFile& file = files()[index++];
    return file.name == copy.name && file.bytes.starts_with(copy.bytes) &&
           (&copy == &trail.back() || file.bytes.size() == copy.bytes.size());
  });
}

bool History::StartsLike(const History& other, std::size_t count) const {
  return count <= size() && count <= other.size() &&
         std::equal(fingerprints().data(), fingerprints().data() + count,
                    other.fingerprints().data());
}

}  // namespace binrelay::test
