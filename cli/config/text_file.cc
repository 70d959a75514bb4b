#include "cli/config/text_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <system_error>

#include "base/descriptor.h"
#include "cli/config/url.h"

namespace binrelay {
namespace {

using SteadyTime = std::chrono::steady_clock::time_point;

Status ErrnoAsInvalid() { return Status::Invalid(std::generic_category().message(errno)); }

Status FileIsTooLarge(std::size_t max_bytes) {
  return Status::Invalid(fmt::format("the file is too large; the limit is {} bytes", max_bytes));
}

Result<std::string> ReadToEnd(int fd, std::size_t max_bytes, PipePatience patience) {
  const SteadyTime start = std::chrono::steady_clock::now();
  const pollfd input{.fd = fd, .events = POLLIN};
  // A FIFO reads as empty until a writer has opened it.
  bool has_had_writer = AwaitDescriptor(input, start + patience.for_writer);
  std::string text;
  for (std::array<char, 16384> block{}; text.size() <= max_bytes; has_had_writer = true) {
    const ssize_t count = read(fd, block.data(), block.size());
    if (count > 0) {
      text.append(block.data(), static_cast<std::size_t>(count));
    } else if (count == 0) {
      if (has_had_writer) return text;
      return Status::Invalid(fmt::format("no program opened this pipe for writing within {} s",
                                         patience.for_writer.count()));
    } else if (errno != EAGAIN && errno != EINTR) {
      return ErrnoAsInvalid();
    } else if (!AwaitDescriptor(input, start + patience.for_end)) {
      return Status::Invalid(
          fmt::format("the input did not end within {} s", patience.for_end.count()));
    }
  }
  return FileIsTooLarge(max_bytes);
}

Result<std::string> OpenAndRead(const std::string& path, std::size_t max_bytes,
                                PipePatience patience) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY));
  if (file.get() < 0) return ErrnoAsInvalid();
  return ReadToEnd(file.get(), max_bytes, patience);
}

Status CheckTlsFile(const std::string& path) {
  std::error_code error;
  const std::filesystem::file_status kind = std::filesystem::status(path, error);
  // A pipe from the shell, as in <(command), has its writer from the start.
  const bool is_inherited = path.starts_with("/dev/") || path.starts_with("/proc/");
  if (error || (std::filesystem::is_fifo(kind) && is_inherited)) return Status::Ok();
  if (!std::filesystem::is_regular_file(kind)) return Status::Invalid("not a regular file");
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  return !error && size > kMaxConfigFileBytes ? FileIsTooLarge(kMaxConfigFileBytes) : Status::Ok();
}

}  // namespace

Result<std::string> ReadTextFile(const std::string& path, std::size_t max_bytes,
                                 PipePatience patience) {
  Result<std::string> text = OpenAndRead(path, max_bytes, patience);
  TRY(text.status().In("cannot read " + HidePassword(path)));
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text->starts_with(kByteOrderMark)) text->erase(0, kByteOrderMark.size());
  return text;
}

Result<std::string> TextFiles::Read(const std::string& path, std::size_t max_bytes) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(path, ignored)) return ReadTextFile(path, max_bytes);
  if (!piped_.contains(path)) {
    TRY_ASSIGN(std::string text, ReadTextFile(path, max_bytes));
    piped_[path] = std::move(text);
  }
  return piped_.at(path);
}

Status CheckTlsFiles(const TlsFiles& files) {
  for (const std::string& path : {files.ca, files.cert, files.key}) {
    TRY(CheckTlsFile(path).In("cannot load the TLS file " + path));
  }
  return Status::Ok();
}

}  // namespace binrelay
