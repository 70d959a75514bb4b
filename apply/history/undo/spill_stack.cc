#include "apply/history/undo/spill_stack.h"

#include <utility>

namespace binrelay {
namespace {

constexpr std::size_t kSizeBytes = sizeof(std::uint64_t);

}  // namespace

Status SpillStack::Push(Bytes record) {
  if (top_.size() >= block_bytes_) TRY(WriteBlock());
  ByteWriter(top_).Raw(record).U64(record.size());
  return Status::Ok();
}

Result<std::optional<std::string>> SpillStack::Pop() {
  if (top_.empty() && file_end_ == 0) return std::nullopt;
  if (top_.empty()) TRY(ReadBlock());
  const std::size_t end = top_.size() - kSizeBytes;
  const auto size = Load<std::uint64_t>(&top_[end]);
  std::string record = top_.substr(end - size, size);
  top_.resize(end - size);
  return record;
}

Status SpillStack::WriteBlock() {
  if (!file_) {
    TRY_ASSIGN(file_, OpenTemporaryFile("undo"));
  }
  std::string block = std::exchange(top_, {});
  if (cipher_.encrypts()) block = cipher_.Encrypt(block, std::to_string(file_end_));
  ByteWriter(block).U64(block.size());
  if (fseeko(file_.get(), static_cast<off_t>(file_end_), SEEK_SET) != 0 ||
      std::fwrite(block.data(), block.size(), 1, file_.get()) != 1 ||
      std::fflush(file_.get()) != 0) {
    return TemporaryFileError("writing");
  }
  file_end_ += block.size();
  return Status::Ok();
}

Status SpillStack::ReadBlock() {
  TRY_ASSIGN(const std::string size, TakeFromFile(kSizeBytes));
  TRY_ASSIGN(top_, TakeFromFile(Load<std::uint64_t>(size.data())));
  if (cipher_.encrypts()) {
    TRY_ASSIGN(top_, cipher_.Decrypt(top_, std::to_string(file_end_)));
  }
  return Status::Ok();
}

Result<std::string> SpillStack::TakeFromFile(std::uint64_t bytes) {
  file_end_ -= bytes;
  std::string taken(bytes, '\0');
  if (fseeko(file_.get(), static_cast<off_t>(file_end_), SEEK_SET) != 0 ||
      std::fread(taken.data(), bytes, 1, file_.get()) != 1) {
    return TemporaryFileError("reading");
  }
  return taken;
}

}  // namespace binrelay
