#pragma once

#include <optional>
#include <string>

#include "base/time.h"
#include "protocol/binlog/mariadb_compat.h"
#include "protocol/wire/dump.h"
#include "proxy/sql/sql_session.h"
#include "proxy/wording.h"

namespace binrelay {

// All that a consumer asked for: its dump request, and the variables that it set before.
struct DumpParameters {
  DumpRequest request;  // A MariaDB consumer's GTID position is in `request.gtids` too.
  Flavor flavor = Flavor::kMySql;
  Wording wording = Wording::kNew;
  std::string uuid;
  // Whether the first Rotate needs a checksum. Nothing if the consumer knows of no checksums.
  std::optional<bool> wants_checksum;
  Duration heartbeat{0};  // 0 means none.
  std::optional<std::uint64_t> epoch_token;
  MariaDbClient mariadb;
  bool skips_marked_events = false;  // MariaDB's skip_replication.

  static Result<DumpParameters> From(DumpRequest request, const SqlSession& session,
                                     const SourceProfile& profile);

  // Error 1236, on which a replica stops. MySQL's own texts are given in the source's wording.
  Status MySqlRefusal(std::string text) const { return Refusal(Reword(std::move(text), wording)); }
  static Status Refusal(std::string text);
};

}  // namespace binrelay
