// The text and binary forms of GTID sets.

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "protocol/binlog/gtid_set.h"

namespace binrelay {
namespace {

constexpr std::uint64_t kHighestMySqlNumber = std::numeric_limits<std::int64_t>::max() - 1;
// The first and last of the eight count bytes, in a set that has tags.
constexpr std::uint64_t kTaggedFormat = 1;

bool IsValidMySqlRun(Intervals::Run run) {
  return run.first >= 1 && run.first <= run.last && run.last <= kHighestMySqlNumber;
}

std::optional<Intervals::Run> ParseRun(std::string_view text) {
  const auto ends = Split(text, '-');
  const auto first = ParseUnsigned(Trim(ends.front()));
  const auto last = ParseUnsigned(Trim(ends.back()));
  if (ends.size() > 2 || !first || !last || !IsValidMySqlRun({*first, *last})) return std::nullopt;
  return Intervals::Run{*first, *last};
}

// Sorting first keeps a hostile order of runs from costing quadratic time.
void AddAll(std::vector<std::pair<Intervals*, Intervals::Run>>& runs) {
  std::ranges::sort(runs, {}, [](const auto& entry) { return entry.second.first; });
  for (const auto& [numbers, run] : runs) numbers->Add(run);
}

GtidOrigin ReadOrigin(ByteReader& in) {
  if (static_cast<Flavor>(in.U8()) == Flavor::kMariaDb) {
    const std::uint32_t domain = in.U32();
    return GtidOrigin::MariaDb(domain, in.U32());
  }
  const Uuid uuid = Uuid::FromBytes(in.Take(Uuid::kBytes));
  return GtidOrigin::MySql(uuid, std::string(in.VarBytes()));
}

}  // namespace

Result<GtidSet> GtidSet::Parse(std::string_view text) {
  std::string plain(text);
  for (std::size_t at = 0; (at = plain.find("\\n", at)) != std::string::npos;) {
    plain.replace(at, 2, "  ");
  }
  GtidSet set;
  for (const std::string_view item : Split(plain, ',')) {
    if (!Trim(item).empty()) TRY(set.ParseItem(Trim(item)));
  }
  return set;
}

Status GtidSet::ParseItem(std::string_view item) {
  const auto malformed = [item] {
    return Status::Invalid(fmt::format(
        "'{}' is not a GTID set such as 3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5 or 0-1-5",
        item.substr(0, 100)));
  };
  const auto fields = Split(item, ':');
  if (const auto gtid = fields.size() == 1 ? Gtid::Parse(item) : std::nullopt) {
    Add(*gtid);
    return Status::Ok();
  }
  const auto uuid = Uuid::Parse(Trim(fields[0]));
  if (!uuid) return malformed();
  GtidOrigin origin = GtidOrigin::MySql(*uuid);
  std::vector<std::pair<Intervals*, Intervals::Run>> runs;
  for (std::size_t i = 1; i < fields.size(); ++i) {
    const std::string field = ToLower(Trim(fields[i]));
    if (const auto run = ParseRun(field)) {
      runs.emplace_back(&runs_[origin], *run);
    } else if (IsValidGtidTag(field)) {
      origin.tag = field;
    } else {
      return malformed();
    }
  }
  AddAll(runs);
  return Status::Ok();
}

std::string GtidSet::ToString() const {
  std::string text;
  const Uuid* uuid = nullptr;
  for (const auto& [origin, numbers] : runs_) {
    if (origin.flavor != Flavor::kMySql) continue;
    if (uuid == nullptr || *uuid != origin.uuid) {
      text.append(text.empty() ? "" : ",\n").append(origin.uuid.ToString());
    }
    uuid = &origin.uuid;
    if (!origin.tag.empty()) text.append(":").append(origin.tag);
    for (const auto [first, last] : numbers.runs()) {
      text.append(":").append(std::to_string(first));
      if (first != last) text.append("-").append(std::to_string(last));
    }
  }
  for (const Gtid& gtid : Latest()) text.append(text.empty() ? "" : ",").append(gtid.ToString());
  return text;
}

std::string GtidSet::ToMariaDbState() const {
  std::vector<std::string> items;
  for (const Gtid& latest : Latest()) {
    auto entry = runs_.lower_bound(GtidOrigin::MariaDb(latest.origin.domain, 0));
    for (; entry != runs_.end() && entry->first.domain == latest.origin.domain; ++entry) {
      if (entry->first != latest.origin) items.push_back(Highest(entry->first).ToString());
    }
    items.push_back(latest.ToString());
  }
  return Join(items, ",");
}

Result<GtidSet> GtidSet::DecodeMySql(Bytes bytes) {
  ByteReader in(bytes);
  std::uint64_t entries = in.U64();
  const bool tagged = entries >> 56 == kTaggedFormat;
  if (tagged) entries = entries << 8 >> 16;
  GtidSet set;
  std::vector<std::pair<Intervals*, Intervals::Run>> runs;
  for (; entries > 0 && in.ok(); --entries) {
    GtidOrigin origin = GtidOrigin::MySql(Uuid::FromBytes(in.Take(Uuid::kBytes)));
    if (tagged) origin.tag = in.Take(in.U8() / 2U);
    if (!origin.tag.empty() && !IsValidGtidTag(origin.tag)) in.Fail();
    for (std::uint64_t count = in.U64(); count > 0 && in.ok(); --count) {
      const Intervals::Run run{.first = in.U64(), .last = in.U64() - 1};
      if (!IsValidMySqlRun(run)) in.Fail();
      runs.emplace_back(&set.runs_[origin], run);
    }
  }
  if (!in.ok()) return Status::Protocol("malformed GTID set");
  AddAll(runs);
  return set;
}

std::string GtidSet::EncodeMySql() const {
  const bool tagged =
      std::ranges::any_of(runs_, [](const auto& entry) { return !entry.first.tag.empty(); });
  std::string bytes;
  ByteWriter out(bytes);
  out.U64(tagged ? kTaggedFormat << 56 | runs_.size() << 8 | kTaggedFormat : runs_.size());
  for (const auto& [origin, numbers] : runs_) {
    out.Raw(origin.uuid.bytes());
    if (tagged) out.U8(origin.tag.size() * 2).Raw(origin.tag);
    out.U64(numbers.runs().size());
    for (const auto [first, last] : numbers.runs()) out.U64(first).U64(last + 1);
  }
  return bytes;
}

GtidSet GtidSet::Read(ByteReader& in) {
  GtidSet set;
  for (std::uint64_t entries = in.Varint(); entries > 0 && in.ok(); --entries) {
    const GtidOrigin origin = ReadOrigin(in);
    const bool is_latest = origin.flavor == Flavor::kMariaDb && in.U8() != 0;
    Intervals& numbers = set.runs_[origin];
    std::uint64_t last = 0;
    for (std::uint64_t count = in.Varint(); count > 0 && in.ok(); --count) {
      const std::uint64_t first = last + in.Varint();
      if (first <= last) in.Fail();
      last = first + in.Varint();
      if (last < first) in.Fail();
      if (in.ok()) numbers.Add({first, last});
    }
    if (numbers.empty()) in.Fail();
    if (origin.flavor == Flavor::kMariaDb &&
        (is_latest || !set.latest_server_.contains(origin.domain))) {
      set.latest_server_[origin.domain] = origin.server_id;
    }
  }
  return in.ok() ? set : GtidSet();
}

void GtidSet::Write(ByteWriter& out) const {
  out.Varint(runs_.size());
  for (const auto& [origin, numbers] : runs_) {
    out.U8(static_cast<std::uint8_t>(origin.flavor));
    if (origin.flavor == Flavor::kMariaDb) {
      const bool is_latest = latest_server_.at(origin.domain) == origin.server_id;
      out.U32(origin.domain).U32(origin.server_id).U8(is_latest ? 1 : 0);
    } else {
      out.Raw(origin.uuid.bytes()).VarBytes(origin.tag);
    }
    out.Varint(numbers.runs().size());
    std::uint64_t previous = 0;
    for (const auto [first, last] : numbers.runs()) {
      out.Varint(first - previous).Varint(last - first);
      previous = last;
    }
  }
}

}  // namespace binrelay
