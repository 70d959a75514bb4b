#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "relaystore/file_system.h"

namespace binrelay {

// A dump's file, read byte by byte, less any byte order mark. One whose name ends in .gz or .zst is
// decompressed. After an error it seems to have ended, so a parser checks error() at any end.
class InputFile {
 public:
  static constexpr int kEnd = -1;

  // `progress` is given the number of bytes that are read from the disk.
  static Result<std::unique_ptr<InputFile>> Open(FileSystem& fs, const std::string& path,
                                                 std::atomic<std::uint64_t>* progress = nullptr);
  class Decompressor;
  InputFile(std::unique_ptr<File> file, std::unique_ptr<Decompressor> decompressor,
            std::atomic<std::uint64_t>* progress);
  ~InputFile();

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

  // Appends what comes before the next of two bytes, or some of that.
  void TakeUntil(char stop, char other_stop, std::string& out);

  // What has been read ahead, which at the start is the file's first part.
  Bytes Preview() { return Peek() == kEnd ? Bytes() : Bytes(text_).substr(at_); }
  Result<std::string> ReadRest();

  const Status& error() const { return error_; }
  // `what`, with the line. If the file could not be read, that instead.
  Status Malformed(std::string_view what) const;

 private:
  bool Fill();

  std::unique_ptr<File> file_;
  std::unique_ptr<Decompressor> decompressor_;
  std::atomic<std::uint64_t>* progress_;
  StoredOffset offset_;
  std::string stored_;
  Bytes undecoded_;
  std::string text_;
  std::size_t at_ = 0;
  std::uint64_t line_ = 1;
  Status error_;
};

}  // namespace binrelay
