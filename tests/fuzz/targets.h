#pragma once

#include <source_location>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "relaystore/store_folder.h"
#include "tests/support/binlog_generator.h"

namespace binrelay::test {

using Inputs = std::vector<std::string>;

struct FuzzTarget {
  std::string_view name;
  void (*run)(Bytes input);
  Inputs (*seeds)();
};

std::vector<FuzzTarget> WireTargets();
std::vector<FuzzTarget> BinlogTargets();
std::vector<FuzzTarget> RowTargets();
std::vector<FuzzTarget> StoreTargets();
std::vector<FuzzTarget> MigrationTargets();
std::vector<FuzzTarget> SchemaTargets();

// Aborts, which a fuzzer reports, unless a property holds.
void Require(bool holds, std::source_location where = std::source_location::current());
// Data must never become SQL: no quote stays open, and no statement ends.
void RequireOneExpression(const std::string& sql);

// An input of several pieces has a mark between them, so that a mutation may change their lengths.
// There are at least `least` pieces, the missing ones empty.
std::vector<Bytes> Pieces(Bytes input, std::size_t least = 1);
std::string Glue(const Inputs& pieces);

// Removes the first byte, with which an input chooses among a target's settings.
std::uint8_t TakeChoice(Bytes& input);

// Two short files. Variants 0 to 3 are MySQL and MariaDB, each with and without checksums.
inline constexpr unsigned kSampleVariants = 4;
BinlogGenerator SampleBinlogs(unsigned variant);
// Commits them to an empty folder, in small frames.
void StoreSample(const BinlogGenerator& binlogs, const StoreFolder& folder);
// The packets of a dump of them, from this offset of the first file.
Inputs SampleDump(const BinlogGenerator& binlogs, FilePos from = kFirstEventPos);

}  // namespace binrelay::test
