#pragma once

#include <memory>
#include <string>

#include "relaystore/file_system.h"

namespace binrelay {

// `name` without an ending that stands for gzip or zstd, in either case.
std::string_view WithoutCompression(std::string_view name);

// The text of a dump's file, read byte by byte. After an error it seems
// to have ended, so a parser checks error() at any end.
class InputFile {
 public:
  static constexpr int kEnd = -1;

  // Raw rows may start with any bytes, so only a script's compression can be told by its content.
  enum class Detect { kByName, kByContent };
  struct Place {
    std::uint64_t offset = 0;  // In the text, after decompression.
    std::uint64_t line = 1;
  };
  class Decompressor;

  static Result<std::unique_ptr<InputFile>> Open(FileSystem& fs, const std::string& path,
                                                 Detect detect = Detect::kByName);
  InputFile(std::unique_ptr<File> file, std::unique_ptr<Decompressor> decompressor);
  explicit InputFile(std::string text);
  ~InputFile();

  // For the start of a file that an editor may have saved. Fails for UTF-16.
  Status SkipByteOrderMark();

  int Peek() {
    return at_ < text_.size() || Fill() ? static_cast<unsigned char>(text_[at_]) : kEnd;
  }
  int Get() {
    const int byte = Peek();
    at_ += byte == kEnd ? 0 : 1;
    line_ += byte == '\n' ? 1 : 0;
    return byte;
  }
  bool Accept(int byte) { return Peek() == byte && Get() == byte; }

  // The next `count` bytes, or fewer at the end. Valid until the next call.
  Bytes Ahead(std::size_t count);
  bool Sees(Bytes text) { return Ahead(text.size()) == text; }
  bool Accept(Bytes text);

  // Appends what comes before the next of two bytes, or some of that.
  void TakeUntil(char stop, char other_stop, std::string& out);
  Result<std::string> ReadRest();

  Place place() const { return {text_offset_ + at_, line_}; }
  // Forward only, to what place() has given for the same file.
  Status SkipTo(Place place);
  std::uint64_t bytes_read_from_disk() const { return offset_.value; }

  const Status& error() const { return error_; }
  // `what`, with the line. If the file could not be read, that instead.
  Status Malformed(std::string_view what) const;

 private:
  // Adds to the text that is not yet read. False if there is no more.
  bool Fill();
  Result<std::string> ReadBlock();
  void Advance(std::size_t count);

  std::unique_ptr<File> file_;
  std::unique_ptr<Decompressor> decompressor_;
  StoredOffset offset_;
  std::string stored_;
  Bytes undecoded_;
  std::string text_;
  std::uint64_t text_offset_ = 0;  // Of the start of `text_`.
  std::size_t at_ = 0;
  std::uint64_t line_ = 1;
  Status error_;
};

// The whole text of a small file.
Result<std::string> ReadText(FileSystem& fs, const std::string& path);

}  // namespace binrelay
