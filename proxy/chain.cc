#include "proxy/chain.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "proxy/reasons.h"

namespace binrelay {
namespace {

constexpr std::array<std::string_view, 3> kStartNames = {"first", "failover", "gap"};

Result<ChainFile> ParseChainFile(const ResultSet& listing, std::size_t row) {
  const auto number = [&](std::string_view column) {
    return ParseUnsigned(listing.Text(row, column));
  };
  const auto epoch = number("Epoch");
  const auto token = number("Token");
  const auto server_id = number("Server_id");
  const auto size = number("File_size");
  const auto start = std::ranges::find(kStartNames, listing.Text(row, "Epoch_start"));
  const auto uuid = Uuid::Parse(listing.Text(row, "Server_uuid"));
  const std::string name = listing.Text(row, "Log_name");
  Result<GtidSet> previous = GtidSet::Parse(listing.Text(row, "Previous_gtids"));
  if (!epoch || !token || !server_id || !size || start == kStartNames.end() ||
      !IsValidBinlogName(name) || !previous.ok()) {
    return Status::Protocol("the upstream relay's list of files is malformed");
  }
  const Origin origin{uuid ? Flavor::kMySql : Flavor::kMariaDb, uuid.value_or(Uuid()),
                      static_cast<std::uint32_t>(*server_id)};
  return ChainFile{{static_cast<std::uint32_t>(*epoch),
                    static_cast<Epoch::Start>(start - kStartNames.begin()), origin, *token},
                   {name, FilePos{*size}},
                   *std::move(previous)};
}

}  // namespace

ResultSet ListChainFiles(const StoreView& view) {
  ResultSet listing{.columns = {{"Epoch", true},
                                {"Epoch_start"},
                                {"Token"},
                                {"Server_uuid"},
                                {"Server_id", true},
                                {"Log_name"},
                                {"File_size", true},
                                {"Previous_gtids"}}};
  for (std::size_t i = 0; i < view.size(); ++i) {
    const Segment& file = *view[i];
    const Epoch& epoch = file.epoch();
    const bool is_mysql = epoch.origin.flavor == Flavor::kMySql;
    const GtidSet& previous = file.header->previous_gtids;
    listing.rows.push_back(
        {std::to_string(epoch.number),
         std::string(kStartNames[static_cast<std::size_t>(epoch.start)]),
         std::to_string(epoch.token), is_mysql ? epoch.origin.uuid.ToString() : "",
         std::to_string(epoch.origin.server_id), file.name(), std::to_string(file.end.value),
         is_mysql ? previous.ToString() : previous.ToMariaDbState()});
  }
  return listing;
}

Result<std::vector<ChainFile>> ParseChainFiles(const ResultSet& listing) {
  std::vector<ChainFile> files;
  for (std::size_t row = 0; row < listing.rows.size(); ++row) {
    TRY_ASSIGN(files.emplace_back(), ParseChainFile(listing, row));
  }
  if (files.empty()) return Status(kUpstreamEmpty, "the upstream relay has no binlogs yet");
  return files;
}

}  // namespace binrelay
