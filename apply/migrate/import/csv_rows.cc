#include <algorithm>

#include "apply/migrate/import/dump_rows.h"
#include "base/text.h"

namespace binrelay {
namespace {

using Kind = Datum::Kind;
constexpr int kEnd = InputFile::kEnd;

class CsvRows final : public DumpRows {
 public:
  CsvRows(InputFile& input, const DumpFormat& format, const TargetTable& table)
      : in_(input), format_(format), table_(table) {
    mutable_heading().charset = "utf8mb4";
  }

  Result<bool> Next(std::vector<Datum>& row) override {
    if (separator_.empty()) TRY(ReadHeader());
    return ReadRow(row);
  }

 private:
  Status ReadHeader() {
    separator_ = format_.csv_separator.empty() ? LikelySeparator() : format_.csv_separator;
    std::vector<Datum> names;
    if (format_.csv_has_header) TRY(ReadRow(names).status());
    for (const Datum& name : names) {
      if (!table_.Find(name.bytes)) {
        return Status::Corrupt("line 1: '" + name.bytes.substr(0, 100) +
                               "' is not a column; see --csv-no-header and --csv-separator");
      }
      mutable_heading().columns.push_back(name.bytes);
    }
    return Status::Ok();
  }

  // A header's names are then checked, so a wrong guess cannot go unseen. Data is not guessed at.
  std::string LikelySeparator() {
    if (!format_.csv_has_header) return ",";
    const Bytes start = in_.Preview();
    const Bytes line = start.substr(0, start.find_first_of("\r\n"));
    const std::size_t first_end = line.starts_with('"') ? line.find('"', 1) : 0;
    const std::size_t at = line.find_first_of(",;\t|", first_end);
    return at == Bytes::npos ? "," : std::string(1, line[at]);
  }

  Result<bool> ReadRow(std::vector<Datum>& row) {
    while (in_.Accept('\r') || in_.Accept('\n')) {
    }
    TRY(in_.error().In("cannot read it"));
    if (in_.Peek() == kEnd) return false;
    std::size_t count = 0;
    for (bool more = true; more;) {
      if (count == row.size()) row.emplace_back();
      TRY_ASSIGN(more, in_.Peek() == '"' ? ReadQuoted(row[count++]) : ReadBare(row[count++]));
    }
    row.resize(count);
    return true;
  }

  // These two return whether the row goes on.
  Result<bool> ReadQuoted(Datum& datum) {
    datum.kind = Kind::kText;
    datum.bytes.clear();
    bool has_null_mark = false;
    in_.Get();
    for (int byte = in_.Get(); byte != '"' || in_.Accept('"'); byte = in_.Get()) {
      if (byte == kEnd) return in_.Malformed("it is truncated inside a quoted value");
      const bool is_escape = byte == '\\' && format_.backslash_escapes;
      if (is_escape && in_.Peek() == 'N') has_null_mark = true;
      datum.bytes += is_escape ? Unescaped(in_.Get()) : static_cast<char>(byte);
    }
    // As for LOAD DATA, since no dump escapes a plain N.
    if (has_null_mark && datum.bytes == "N") datum = {};
    if (EndsLine(in_.Peek())) return false;
    if (in_.Peek() == kEnd) return Unfinished();
    if (std::ranges::all_of(separator_,
                            [this](char c) { return in_.Accept(static_cast<unsigned char>(c)); })) {
      return true;
    }
    return in_.Malformed(
        "text follows a closing quote; see --csv-separator and --no-backslash-escapes");
  }

  Result<bool> ReadBare(Datum& datum) {
    spelling_.clear();
    std::size_t unescaped_from = 0;
    const auto at_separator = [&] {
      return Bytes(spelling_).substr(unescaped_from).ends_with(separator_);
    };
    while (!at_separator() && !EndsLine(in_.Peek())) {
      if (in_.Peek() == kEnd) return Unfinished();
      spelling_ += static_cast<char>(in_.Get());
      if (spelling_.back() != '\\' || !format_.backslash_escapes || in_.Peek() == kEnd) continue;
      spelling_ += static_cast<char>(in_.Get());
      unescaped_from = spelling_.size();
    }
    const bool more = at_separator();
    if (more) spelling_.resize(spelling_.size() - separator_.size());

    datum.kind = spelling_ == format_.csv_null ? Kind::kNull : Kind::kText;
    datum.bytes.clear();
    for (std::size_t at = 0; datum.kind == Kind::kText && at < spelling_.size(); ++at) {
      const bool is_escape = spelling_[at] == '\\' && format_.backslash_escapes;
      datum.bytes += is_escape ? Unescaped(spelling_[++at]) : spelling_[at];
    }
    return more;
  }

  static bool EndsLine(int byte) { return byte == '\r' || byte == '\n'; }

  // A number that is cut short would look like any other.
  Status Unfinished() const {
    return in_.Malformed("it is truncated, or lacks the line break after its last row");
  }

  InputFile& in_;
  const DumpFormat& format_;
  const TargetTable& table_;
  std::string separator_;
  std::string spelling_;
};

}  // namespace

std::unique_ptr<DumpRows> ReadCsvRows(InputFile& input, const DumpFormat& format,
                                      const TargetTable& table) {
  return std::make_unique<CsvRows>(input, format, table);
}

}  // namespace binrelay
