#include "net/output.h"

namespace binrelay {

void Output::Share(Bytes bytes, std::shared_ptr<const char[]> owner) {
  shared_.push_back({used_, bytes, std::move(owner)});
  shared_bytes_ += bytes.size();
}

void Output::Take(std::string bytes) {
  constexpr std::size_t kFewBytes = 4096;
  if (bytes.size() < kFewBytes) return Copy(bytes);
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  Share(*owner, {owner, owner->data()});
}

std::vector<Bytes> Output::Slices() const {
  std::vector<Bytes> slices;
  std::size_t done = 0;
  const auto add_copied = [&](std::size_t end) {
    if (end > done) slices.emplace_back(copied_.get() + done, end - done);
    done = end;
  };
  for (const Shared& shared : shared_) {
    add_copied(shared.copied_before);
    slices.push_back(shared.bytes);
  }
  add_copied(used_);
  return slices;
}

void Output::Grow(std::size_t needed) {
  capacity_ = std::max({needed, capacity_ * 2, std::size_t{1024}});
  auto larger = std::make_unique_for_overwrite<char[]>(capacity_);
  std::copy_n(copied_.get(), used_, larger.get());
  copied_ = std::move(larger);
}

}  // namespace binrelay
