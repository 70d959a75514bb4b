#pragma once

// Reading the small files that a configuration names. Every error is Code::kInvalid.

#include <map>
#include <string>

#include "base/status.h"
#include "base/tls.h"
#include "cli/config/limits.h"

namespace binrelay {

// The text without its byte order mark. The file may be a pipe or a terminal.
Result<std::string> ReadTextFile(const std::string& path, std::size_t max_bytes,
                                 PipePatience patience = {});

// Reads files as ReadTextFile() does. A pipe gives its text only once, so that is kept for a
// reload.
class TextFiles {
 public:
  Result<std::string> Read(const std::string& path, std::size_t max_bytes);

 private:
  std::map<std::string, std::string> piped_;
};

// OpenSSL reads these itself, and would never finish with a device or a FIFO that nobody writes to.
// A missing file is left for it to report.
Status CheckTlsFiles(const TlsFiles& files);

}  // namespace binrelay
