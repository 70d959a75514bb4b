#include "base/temporary_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>

namespace binrelay {
namespace {

std::string TemporaryFolder() {
  const char* const folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

}  // namespace

Result<TemporaryFile> OpenTemporaryFile(const std::string& command) {
  std::string path = TemporaryFolder() + "/binrelay-" + command + "-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0) return TemporaryFileError("creating");
  unlink(path.c_str());
  if (TemporaryFile file{fdopen(descriptor, "w+"), std::fclose}) return file;
  const Status error = TemporaryFileError("opening");
  close(descriptor);
  return error;
}

Status TemporaryFileError(std::string_view action) {
  const int error = errno;
  return Status::FromErrno(error, std::string(action) + " a temporary file in " + TemporaryFolder())
      .Then("Set TMPDIR to a folder with enough free space");
}

}  // namespace binrelay
