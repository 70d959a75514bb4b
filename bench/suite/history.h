#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace binrelay::bench {

// Tells two runs of transactions apart, at next to no cost for each event.
struct Digest {
  std::uint64_t transactions = 0;
  std::uint64_t hash = 0;

  // Ignores what a sender adds or changes: all that belongs to no transaction.
  void Add(std::string_view event);

  friend bool operator==(const Digest&, const Digest&) = default;
};

// Where a transaction with a GTID begins.
struct Waypoint {
  std::string file;
  std::uint32_t offset = 0;
  std::string gtid;
  std::string gtids_before;
};

// Consecutive binlog files of one server, and what is in them.
struct History {
  std::vector<std::string> paths;
  std::size_t load_files = 0;  // How many of the first hold only an initial load.
  // The tables that it leads to. Empty unless it begins with creating them.
  std::map<std::string, std::string> contents;

  double bytes = 0;
  Digest digest;
  // A little over a MiB apart, and so never in one frame. They are all in the largest file.
  std::vector<Waypoint> waypoints;

  static History OfFiles(std::vector<std::string> paths);
  // sysbench's load, its oltp_write_only, and shop.py, in a file each. What `folder` holds from an
  // earlier call is used again.
  static History Standard(const std::string& folder, bool tiny);

  // One file in `folder` with all the transactions ten times, under new GTIDs.
  History Tenfold(const std::string& folder) const;
};

}  // namespace binrelay::bench
