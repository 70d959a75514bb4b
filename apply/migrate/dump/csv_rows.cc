#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>

#include "apply/migrate/dump/dump_rows.h"
#include "apply/migrate/dump/sql_script.h"
#include "base/text.h"

namespace binrelay {
namespace {

using Kind = Datum::Kind;
using Encoding = CsvDialect::Encoding;
constexpr int kEnd = InputFile::kEnd;
constexpr int kNoByte = -2;

// TO_BASE64() breaks its lines, and OpenSSL counts the padding as bytes.
std::optional<std::string> FromBase64(std::string text) {
  std::erase_if(text, IsSpace);
  std::string bytes(text.size(), '\0');
  const int size =
      EVP_DecodeBlock(UnsignedBuffer(bytes), Unsigned(text), static_cast<int>(text.size()));
  const int padding = (text.ends_with('=') ? 1 : 0) + (text.ends_with("==") ? 1 : 0);
  if (size < padding) return std::nullopt;
  bytes.resize(static_cast<std::size_t>(size - padding));
  return bytes;
}

// HEX() of a BIT has no leading zero.
std::optional<std::string> Decoded(const std::string& text, Encoding encoding) {
  if (encoding == Encoding::kBase64) return FromBase64(text);
  return FromHex(text.size() % 2 == 0 ? text : "0" + text);
}

int ByteOf(const std::string& text) {
  return text.empty() ? kNoByte : static_cast<unsigned char>(text[0]);
}

CsvDialect DialectOf(const DataFile& file, const DumpFormat& format) {
  if (file.dialect != nullptr) return *file.dialect;
  return {.separator = format.csv_separator,
          .quote = "\"",
          .escape = format.backslash_escapes ? "\\" : "",
          .null = format.csv_null};
}

class CsvRows final : public DumpRows {
 public:
  CsvRows(InputFile& input, const DataFile& file, const DumpFormat& format,
          const TargetTable* table)
      : DumpRows(file.heading),
        in_(input),
        table_(table),
        dialect_(DialectOf(file, format)),
        is_stated_(file.dialect != nullptr),
        has_header_(!is_stated_ && format.csv_has_header),
        quote_(ByteOf(dialect_.quote)),
        escape_(ByteOf(dialect_.escape)),
        // The tools escape both bytes within a value, so a file may have passed through Windows.
        takes_any_line_break_(
            !is_stated_ ||
            (escape_ != kNoByte && (dialect_.line_end == "\n" || dialect_.line_end == "\r\n"))) {}

  Result<bool> Next(std::vector<Datum>& row) override {
    if (!std::exchange(has_started_, true)) TRY(Start());
    while (!blank_line_is_row_ && AcceptLineEnd()) {
    }
    if (in_.Peek() == kEnd) {
      TRY(in_.error().In("cannot read the file"));
      return false;
    }
    TRY(ReadLine(row));
    if (lacks_last_line_break_ && row.size() < width_.value_or(0)) return Truncated("its last row");
    TRY(Decode(row));
    return true;
  }

  bool lacks_last_line_break() const override { return lacks_last_line_break_; }

 private:
  Status Start() {
    // A row of raw bytes may start like a byte order mark.
    if (!is_stated_ || in_.Sees("\xef\xbb\xbf\"")) TRY(in_.SkipByteOrderMark());
    if (dialect_.separator.empty()) dialect_.separator = LikelySeparator();
    if (is_stated_) {
      width_ = heading().columns.size();
    } else if (table_ != nullptr) {
      width_ = std::ranges::count(table_->columns, TargetColumn::Generated::kNo,
                                  &TargetColumn::generated);
    }
    std::vector<Datum> ignored;
    for (std::uint64_t line = 0; line < dialect_.ignored_lines; ++line) TRY(ReadLine(ignored));
    if (has_header_ && width_ != 0) TRY(ReadHeader());
    blank_line_is_row_ = width_ && *width_ <= 1 && (!quotes_text_ || dialect_.null.empty());
    return Status::Ok();
  }

  Status ReadHeader() {
    while (AcceptLineEnd()) {
    }
    if (in_.Peek() == kEnd) return Status::Ok();
    quotes_text_ = in_.Peek() == quote_;
    std::vector<Datum> names;
    TRY(ReadLine(names));
    for (const Datum& name : names) {
      if (table_ != nullptr && !table_->Find(name.bytes)) {
        return Status::Corrupt(
            "line 1: '" + name.bytes.substr(0, 100) +
            "' is not a column of the table; see --csv-no-header and --csv-separator");
      }
      mutable_heading().columns.push_back(name.bytes);
    }
    if (lacks_last_line_break_ && names.size() < width_.value_or(0)) return Truncated("its header");
    width_ = names.size();
    return Status::Ok();
  }

  // A header's names are then checked, so a wrong guess cannot go unseen. Data is not guessed at.
  std::string LikelySeparator() {
    if (!has_header_) return ",";
    const Bytes start = in_.Ahead(4096);
    const Bytes line = start.substr(0, start.find_first_of("\r\n"));
    const std::size_t first_end = line.starts_with('"') ? line.find('"', 1) : 0;
    const std::size_t at = line.find_first_of(",;\t|", first_end);
    return at == Bytes::npos ? "," : std::string(1, line[at]);
  }

  Status ReadLine(std::vector<Datum>& row) {
    if (!in_.Accept(dialect_.line_start))
      return in_.Malformed("a row does not begin with the line prefix that the dump declares");
    std::size_t count = 0;
    // A table with only generated columns has a blank line for each row.
    for (bool more = width_ != 0 || !SeesLineEnd(); more; more = AcceptSeparator()) {
      if (count == row.size()) row.emplace_back();
      TRY(in_.Peek() == quote_ ? ReadQuoted(row[count++]) : ReadBare(row[count++]));
    }
    row.resize(count);
    if (AcceptLineEnd()) return Status::Ok();
    if (in_.Peek() != kEnd) {
      return in_.Malformed(
          "text follows a closing quote; see --csv-separator and --no-backslash-escapes");
    }
    lacks_last_line_break_ = true;
    return in_.error();
  }

  Status ReadQuoted(Datum& datum) {
    datum.kind = Kind::kText;
    datum.bytes.clear();
    bool has_null_mark = false;
    in_.Get();
    for (int byte = in_.Get(); byte != quote_ || in_.Accept(quote_); byte = in_.Get()) {
      if (byte == kEnd) return Truncated("a quoted value");
      const bool is_escape = byte == escape_ && byte != quote_;
      if (is_escape && in_.Peek() == 'N') has_null_mark = true;
      datum.bytes += is_escape ? Unescaped(in_.Get()) : static_cast<char>(byte);
    }
    // As for LOAD DATA, since no dump escapes a plain N.
    if (has_null_mark && datum.bytes == "N") datum = {};
    return Status::Ok();
  }

  Status ReadBare(Datum& datum) {
    spelling_.clear();
    datum.bytes.clear();
    while (in_.Peek() != kEnd && !SeesSeparator() && !SeesLineEnd()) {
      const int byte = in_.Get();
      spelling_ += static_cast<char>(byte);
      if (byte == escape_ && in_.Peek() == kEnd) return Truncated("its last value");
      if (byte == escape_) spelling_ += static_cast<char>(in_.Get());
      datum.bytes += byte == escape_ ? Unescaped(spelling_.back()) : static_cast<char>(byte);
    }
    datum.kind = spelling_ == dialect_.null ? Kind::kNull : Kind::kText;
    if (datum.kind == Kind::kNull) datum.bytes.clear();
    // Where text is quoted, an empty value would be.
    const bool is_cut = in_.Peek() == kEnd && spelling_.empty() && datum.kind != Kind::kNull &&
                        (quotes_text_ || (is_stated_ && quote_ != kNoByte));
    return is_cut ? Truncated("its last row") : Status::Ok();
  }

  Status Decode(std::vector<Datum>& row) const {
    for (std::size_t i = 0; i < std::min(row.size(), dialect_.encodings.size()); ++i) {
      if (dialect_.encodings[i] == Encoding::kNone || row[i].kind == Kind::kNull) continue;
      std::optional<std::string> bytes = Decoded(row[i].bytes, dialect_.encodings[i]);
      if (!bytes) {
        return in_.Malformed(
            fmt::format("the previous row has a malformed value for {}", heading().columns[i]));
      }
      row[i] = {Kind::kBytes, *std::move(bytes)};
    }
    return Status::Ok();
  }

  // The first byte is enough to rule out nearly all places.
  bool Sees(const std::string& text) { return in_.Peek() == ByteOf(text) && in_.Sees(text); }
  bool SeesSeparator() { return Sees(dialect_.separator); }
  bool AcceptSeparator() { return !SeesLineEnd() && in_.Accept(dialect_.separator); }

  bool SeesLineEnd() {
    return takes_any_line_break_ ? in_.Peek() == '\r' || in_.Peek() == '\n'
                                 : Sees(dialect_.line_end);
  }
  bool AcceptLineEnd() {
    if (!SeesLineEnd()) return false;
    if (!takes_any_line_break_) return in_.Accept(dialect_.line_end);
    if (in_.Get() == '\r') in_.Accept('\n');
    return true;
  }

  Status Truncated(const std::string& where) const {
    return in_.Malformed("the file is truncated inside " + where);
  }

  InputFile& in_;
  const TargetTable* table_;
  CsvDialect dialect_;
  const bool is_stated_;  // Whether the dump gives the dialect and the columns.
  const bool has_header_;
  const int quote_;
  const int escape_;
  const bool takes_any_line_break_;

  std::optional<std::size_t> width_;
  bool has_started_ = false;
  bool quotes_text_ = false;  // As far as the header shows.
  bool blank_line_is_row_ = false;
  bool lacks_last_line_break_ = false;
  std::string spelling_;
};

}  // namespace

std::unique_ptr<DumpRows> ReadCsvRows(InputFile& input, const DataFile& file,
                                      const DumpFormat& format, const TargetTable* table) {
  return std::make_unique<CsvRows>(input, file, format, table);
}

}  // namespace binrelay
