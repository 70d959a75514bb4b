#include "apply/migrate/dump/input_file.h"

#include <fmt/core.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>

#include "base/c_handle.h"
#include "base/text.h"

namespace binrelay {

class InputFile::Decompressor {
 public:
  virtual ~Decompressor() = default;
  // Takes some of `input`, and returns how much of `output` it has filled.
  virtual Result<std::size_t> Decode(Bytes& input, std::string& output) = 0;
  // Whether the input may end here.
  bool is_whole() const { return is_whole_; }

 protected:
  void set_whole(bool is_whole) { is_whole_ = is_whole; }

 private:
  bool is_whole_ = false;
};

namespace {

constexpr std::size_t kBlockBytes = std::size_t{256} << 10;

class Gunzip final : public InputFile::Decompressor {
 public:
  Gunzip() { inflateInit2(&stream_, MAX_WBITS + 16); }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() override { inflateEnd(&stream_); }

  Result<std::size_t> Decode(Bytes& input, std::string& output) override {
    if (is_whole() && input.empty()) return std::size_t{0};
    if (is_whole()) inflateReset(&stream_);  // Another member follows.
    stream_.next_in = Unsigned(input);
    stream_.avail_in = static_cast<uInt>(input.size());
    stream_.next_out = UnsignedBuffer(output);
    stream_.avail_out = static_cast<uInt>(output.size());
    const int code = inflate(&stream_, Z_NO_FLUSH);
    if (code != Z_OK && code != Z_STREAM_END && code != Z_BUF_ERROR) {
      return Status::Corrupt("its gzip data is damaged");
    }
    set_whole(code == Z_STREAM_END);
    input.remove_prefix(input.size() - stream_.avail_in);
    return output.size() - stream_.avail_out;
  }

 private:
  z_stream stream_{};
};

class Unzstd final : public InputFile::Decompressor {
 public:
  Result<std::size_t> Decode(Bytes& input, std::string& output) override {
    if (is_whole() && input.empty()) return std::size_t{0};
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    const std::size_t hint = ZSTD_decompressStream(context_.get(), &out, &in);
    if (ZSTD_isError(hint) != 0) return Status::Corrupt("its zstd data is damaged");
    set_whole(hint == 0);
    input.remove_prefix(in.pos);
    return out.pos;
  }

 private:
  CHandle<ZSTD_DCtx, ZSTD_freeDCtx> context_{ZSTD_createDCtx()};
};

struct Compression {
  std::string_view name;
  Bytes magic;
  std::array<std::string_view, 2> endings;  // Only if it can be read.
};

constexpr auto kCompressions =
    std::to_array<Compression>({{"gzip", "\x1f\x8b", {".gz", ".gzip"}},
                                {"zstd", "\x28\xb5\x2f\xfd", {".zst", ".zstd"}},
                                {"bzip2", "BZh"},
                                {"lz4", "\x04\x22\x4d\x18"},
                                {"xz", "\xfd\x37zXZ"},
                                {"zip", "PK\x03\x04"}});

bool HasEnding(std::string_view name, const Compression& compression) {
  return std::ranges::any_of(compression.endings, [name](std::string_view ending) {
    return !ending.empty() && ToLower(name).ends_with(ending);
  });
}

// Null for a plain file.
Result<std::unique_ptr<InputFile::Decompressor>> DecompressorFor(File& file, std::string_view name,
                                                                 InputFile::Detect detect) {
  TRY_ASSIGN(const std::string start, file.Read({}, 8));
  for (const Compression& each : kCompressions) {
    const bool has_magic = detect == InputFile::Detect::kByContent && start.starts_with(each.magic);
    if (!has_magic && !HasEnding(name, each)) continue;
    if (each.name == "gzip") return std::make_unique<Gunzip>();
    if (each.name == "zstd") return std::make_unique<Unzstd>();
    return Status::Corrupt(fmt::format(
        "the file is compressed with {}. Decompress it, or use gzip or zstd", each.name));
  }
  return nullptr;
}

}  // namespace

std::string_view WithoutCompression(std::string_view name) {
  const auto fits = [name](const Compression& each) { return HasEnding(name, each); };
  return std::ranges::any_of(kCompressions, fits) ? name.substr(0, name.rfind('.')) : name;
}

Result<std::unique_ptr<InputFile>> InputFile::Open(FileSystem& fs, const std::string& path,
                                                   Detect detect) {
  TRY_ASSIGN(std::unique_ptr<File> file, fs.Open(path, FileSystem::Mode::kRead));
  TRY_ASSIGN(std::unique_ptr<Decompressor> decompressor, DecompressorFor(*file, path, detect));
  return std::make_unique<InputFile>(std::move(file), std::move(decompressor));
}

InputFile::InputFile(std::unique_ptr<File> file, std::unique_ptr<Decompressor> decompressor)
    : file_(std::move(file)), decompressor_(std::move(decompressor)) {}

InputFile::InputFile(std::string text) : text_(std::move(text)) {}

InputFile::~InputFile() = default;

Status InputFile::SkipByteOrderMark() {
  if (Sees("\xff\xfe") || Sees("\xfe\xff")) {
    return Status::Corrupt("the file is in UTF-16. Save it as UTF-8");
  }
  Accept("\xef\xbb\xbf");
  return Status::Ok();
}

Bytes InputFile::Ahead(std::size_t count) {
  while (text_.size() - at_ < count && Fill()) {
  }
  return Bytes(text_).substr(at_, count);
}

bool InputFile::Accept(Bytes text) {
  if (!Sees(text)) return false;
  Advance(text.size());
  return true;
}

void InputFile::TakeUntil(char stop, char other_stop, std::string& out) {
  constexpr std::size_t kLongestRun = 512;  // So that many escapes do not each search it all.
  Bytes run = Ahead(kLongestRun);
  run = run.substr(0, run.find(stop));
  run = run.substr(0, run.find(other_stop));
  out += run;
  Advance(run.size());
}

Result<std::string> InputFile::ReadRest() {
  std::string rest;
  for (; Peek() != kEnd; at_ = text_.size()) rest.append(text_, at_);
  TRY(error_.In("cannot read the file"));
  return rest;
}

Status InputFile::SkipTo(Place place) {
  while (text_offset_ + text_.size() < place.offset) {
    at_ = text_.size();
    if (decompressor_ == nullptr) {
      offset_.value = text_offset_ = place.offset;
      text_.clear();
    } else if (!Fill()) {
      return Malformed("the file has become shorter since it was first read");
    }
  }
  at_ = place.offset - text_offset_;
  line_ = place.line;
  return Status::Ok();
}

Status InputFile::Malformed(std::string_view what) const {
  return error_.ok() ? Status::Corrupt(fmt::format("line {}: {}", line_, what)) : error_;
}

void InputFile::Advance(std::size_t count) {
  const Bytes run = Bytes(text_).substr(at_, count);
  at_ += count;
  for (std::size_t at = run.find('\n'); at != Bytes::npos; at = run.find('\n', at + 1)) ++line_;
}

bool InputFile::Fill() {
  if (file_ == nullptr || !error_.ok()) return false;
  const Result<std::string> block = ReadBlock();
  error_ = block.status();
  if (!block.ok() || block->empty()) return false;
  text_offset_ += at_;
  text_.erase(0, std::exchange(at_, 0)).append(*block);
  return true;
}

// Empty only at the end.
Result<std::string> InputFile::ReadBlock() {
  while (true) {
    if (undecoded_.empty()) {
      TRY_ASSIGN(stored_, file_->Read(offset_, kBlockBytes));
      offset_ += stored_.size();
      if (decompressor_ == nullptr) return std::move(stored_);
      undecoded_ = stored_;
    }
    const bool is_last = undecoded_.empty();
    std::string block(kBlockBytes, '\0');
    TRY_ASSIGN(const std::size_t filled, decompressor_->Decode(undecoded_, block));
    block.resize(filled);
    if (filled > 0 || (is_last && decompressor_->is_whole())) return block;
    if (is_last) return Status::Corrupt("the file is truncated");
  }
}

Result<std::string> ReadText(FileSystem& fs, const std::string& path) {
  TRY_ASSIGN(const auto input, InputFile::Open(fs, path));
  TRY(input->SkipByteOrderMark());
  return input->ReadRest();
}

}  // namespace binrelay
