#include "apply/migrate/import/input_file.h"

#include <fmt/core.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/c_handle.h"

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

}  // namespace

Result<std::unique_ptr<InputFile>> InputFile::Open(FileSystem& fs, const std::string& path,
                                                   std::atomic<std::uint64_t>* progress) {
  TRY_ASSIGN(std::unique_ptr<File> file, fs.Open(path, FileSystem::Mode::kRead));
  std::unique_ptr<Decompressor> decompressor;
  if (path.ends_with(".gz")) decompressor = std::make_unique<Gunzip>();
  if (path.ends_with(".zst")) decompressor = std::make_unique<Unzstd>();
  auto input = std::make_unique<InputFile>(std::move(file), std::move(decompressor), progress);
  constexpr Bytes kByteOrderMark = "\xef\xbb\xbf";
  const Bytes start = input->Preview();
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    return Status::Corrupt("it is in UTF-16; save it as UTF-8");
  }
  if (start.starts_with(kByteOrderMark)) input->at_ = kByteOrderMark.size();
  return input;
}

InputFile::InputFile(std::unique_ptr<File> file, std::unique_ptr<Decompressor> decompressor,
                     std::atomic<std::uint64_t>* progress)
    : file_(std::move(file)), decompressor_(std::move(decompressor)), progress_(progress) {}

InputFile::~InputFile() = default;

Result<std::string> InputFile::ReadRest() {
  std::string rest;
  for (; Peek() != kEnd; at_ = text_.size()) rest += Preview();
  TRY(error_.In("cannot read it"));
  return rest;
}

void InputFile::TakeUntil(char stop, char other_stop, std::string& out) {
  constexpr std::size_t kLongestRun = 512;  // So that many escapes do not each search it all.
  Bytes run = Preview().substr(0, kLongestRun);
  run = run.substr(0, run.find(stop));
  run = run.substr(0, run.find(other_stop));
  out += run;
  at_ += run.size();
  for (std::size_t at = run.find('\n'); at != Bytes::npos; at = run.find('\n', at + 1)) ++line_;
}

Status InputFile::Malformed(std::string_view what) const {
  return error_.ok() ? Status::Corrupt(fmt::format("line {}: {}", line_, what)) : error_;
}

bool InputFile::Fill() {
  text_.clear();
  at_ = 0;
  while (text_.empty() && error_.ok()) {
    if (undecoded_.empty()) {
      Result<std::string> block = file_->Read(offset_, kBlockBytes);
      error_ = block.status();
      undecoded_ = stored_ = block.ok() ? *std::move(block) : "";
      offset_ += stored_.size();
      if (progress_ != nullptr) *progress_ += stored_.size();
    }
    const bool is_last = undecoded_.empty();
    if (decompressor_ == nullptr) return !(text_ = std::exchange(undecoded_, {})).empty();

    text_.resize(kBlockBytes);
    const Result<std::size_t> filled = decompressor_->Decode(undecoded_, text_);
    text_.resize(filled.ok() ? *filled : 0);
    if (!filled.ok()) error_ = filled.status();
    if (!is_last || !text_.empty() || !error_.ok()) continue;
    if (!decompressor_->is_whole()) error_ = Status::Corrupt("it is truncated");
    break;
  }
  return !text_.empty();
}

}  // namespace binrelay
