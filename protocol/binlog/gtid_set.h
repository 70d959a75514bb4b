#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/status.h"
#include "protocol/binlog/gtid.h"
#include "protocol/binlog/intervals.h"

namespace binrelay {

// A set of GTIDs of either flavor.
//
// A MariaDB GTID stands for all earlier ones of its domain and server, so it is held as the run
// 1..n and the same algebra serves both flavors. The set also remembers which server wrote last in
// each domain, since that GTID is what MariaDB calls a position.
class GtidSet {
 public:
  // Reads either server's notation, also as pasted from a terminal: any case, line breaks, "\n".
  static Result<GtidSet> Parse(std::string_view text);
  // As MySQL prints gtid_executed, or MariaDB gtid_binlog_pos.
  std::string ToString() const;
  // As MariaDB prints gtid_binlog_state: one GTID for each domain and server.
  std::string ToMariaDbState() const;

  // The binary form in Previous_gtids events and dump requests.
  static Result<GtidSet> DecodeMySql(Bytes bytes);
  std::string EncodeMySql() const;

  // The compact binary form of the store. Malformed input fails the reader.
  static GtidSet Read(ByteReader& in);
  void Write(ByteWriter& out) const;

  bool empty() const { return runs_.empty(); }
  bool Contains(const Gtid& gtid) const;
  bool Contains(const GtidSet& other) const;
  bool Intersects(const GtidSet& other) const;

  void Add(const Gtid& gtid);
  void Add(const GtidSet& other);
  GtidSet Minus(const GtidSet& other) const;
  // The GTIDs of one MySQL server, with any tag.
  GtidSet Of(const Uuid& uuid) const;
  // The GTIDs of one MariaDB server, in any domain.
  GtidSet Of(std::uint32_t server_id) const;

  // 0 if it has none of that origin.
  std::uint64_t HighestNumber(const GtidOrigin& origin) const;
  // MariaDB: the latest GTID of one domain, or of each.
  std::optional<Gtid> Latest(std::uint32_t domain) const;
  std::vector<Gtid> Latest() const;

  friend bool operator==(const GtidSet&, const GtidSet&) = default;

 private:
  Status ParseItem(std::string_view item);
  Gtid Highest(const GtidOrigin& origin) const { return {origin, HighestNumber(origin)}; }
  template <class Predicate>
  GtidSet Filter(Predicate keep) const;
  void Put(const GtidOrigin& origin, Intervals numbers, const GtidSet& from);

  std::map<GtidOrigin, Intervals> runs_;                  // No entry is empty.
  std::map<std::uint32_t, std::uint32_t> latest_server_;  // By domain; always names an entry.
};

}  // namespace binrelay
