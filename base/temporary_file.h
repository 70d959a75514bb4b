#pragma once

#include <cstdio>
#include <memory>

#include "base/status.h"

namespace binrelay {

using TemporaryFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// In TMPDIR, or else /tmp. It is deleted at once, and so ends with the process. Only tools such as
// lsof show its name, which has `command` in it.
Result<TemporaryFile> OpenTemporaryFile(const std::string& command);

// For errno, after an `action` such as "writing" has failed on such a file.
Status TemporaryFileError(std::string_view action);

}  // namespace binrelay
