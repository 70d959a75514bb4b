#pragma once

// Binlog events as servers write them. None of the product's encoders is used, so that a mistake
// there cannot cancel out.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/time.h"
#include "protocol/binlog/event.h"
#include "protocol/binlog/gtid.h"

namespace binrelay::test {

// An event that has no place in a file yet.
struct Draft {
  EventType type;
  std::string body;
  std::uint16_t flags = 0;
};
using Drafts = std::vector<Draft>;

struct Stamp {
  std::uint32_t timestamp = 0;
  std::uint32_t server_id = 0;
  std::uint64_t start = 0;  // The event's offset in its file. 0 gives a log_pos of 0.
  bool checksummed = false;
};

std::string Render(const Draft& draft, const Stamp& stamp);

struct XaName {
  std::string global;
  std::string branch;
  std::uint32_t format = 1;

  std::string ToString() const;
};

using GtidNumbers = std::map<GtidOrigin, std::set<std::uint64_t>>;

Draft FormatDescriptionDraft(Flavor flavor, std::uint32_t created, bool checksummed);
Draft PreviousGtidsDraft(const GtidNumbers& gtids);
// The latest GTID of each domain must come after that domain's others.
Draft GtidListDraft(const std::vector<Gtid>& state);
Draft CheckpointDraft(Bytes file);
Draft RotateDraft(Bytes file);

struct MySqlBegin {
  std::optional<Gtid> gtid;
  std::optional<WallTime> commit_time;  // Nothing gives the short event of MySQL 5.7.
  std::uint64_t sequence = 1;
  std::uint64_t transaction_bytes = 0;
};

Draft MySqlGtidDraft(const MySqlBegin& begin);
// `xa` is written only if the flags call for it.
Draft MariaDbGtidDraft(const Gtid& gtid, std::uint8_t flags, const XaName& xa);

Draft QueryDraft(Bytes sql);
Draft XidDraft(std::uint64_t number);
Draft XaPrepareDraft(const XaName& name, bool one_phase);
Draft PayloadDraft(const Drafts& inner);
// MariaDB's form of an event whose body is compressed after its first `plain_bytes`.
Draft CompressedDraft(EventType type, Bytes body, std::size_t plain_bytes);

}  // namespace binrelay::test
