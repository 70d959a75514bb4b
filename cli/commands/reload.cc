#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/commands/output.h"
#include "cli/service/control_socket.h"

namespace binrelay {

Status RunReload(const StoreArguments& store) {
  TRY_ASSIGN(const Config config, LoadSettings(store.config));
  const Result<std::string> answer = SendReload(config.data_dir);
  if (answer.status().code() == Status::Code::kNotFound)
    return answer.status().Then("If you have changed data_dir, restart the relay instead");
  TRY(answer.status());
  for (const std::string_view line : Split(*answer, '\n')) PrintLine(line);
  return Status::Ok();
}

}  // namespace binrelay
