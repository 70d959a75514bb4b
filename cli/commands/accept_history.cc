#include <filesystem>

#include "cli/commands/output.h"
#include "cli/commands/stored_source.h"
#include "cli/service/control_socket.h"
#include "proxy/upstream/acceptance.h"
#include "relaystore/posix_file_system.h"

namespace binrelay {
namespace {

// Without a running relay, it leaves the acceptance for the next one to find.
Result<std::string> Accept(const StoreArguments& store, const StartPoint& start) {
  PosixFileSystem fs;
  TRY_ASSIGN(const StorePlace place, StorePlace::Of(store));
  TRY_ASSIGN(const StoreFolder folder, FindSourceFolder(fs, place));
  const std::string name = std::filesystem::path(folder.path()).filename();
  Result<std::string> answer = SendAcceptance(place.config.data_dir, name, start);
  if (answer.status().code() != Status::Code::kNotFound) return answer;
  TRY_ASSIGN(const StoredSource source, StoredSource::Open(fs, store));
  return AcceptHistoryAt(source.view, source.folder, start);
}

}  // namespace

Status RunAcceptHistory(const StoreArguments& store, const std::string& start) {
  TRY_ASSIGN(const StartPoint start_point, StartPoint::Parse(start));
  TRY_ASSIGN(const std::string outcome, Accept(store, start_point));
  PrintLine(outcome);
  return Status::Ok();
}

}  // namespace binrelay
