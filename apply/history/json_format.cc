#include <fmt/core.h>

#include "apply/history/change_format.h"
#include "apply/history/statement_scope.h"
#include "apply/stream/field_text.h"
#include "base/crypto.h"
#include "protocol/rows/charset.h"
#include "protocol/rows/json.h"

namespace binrelay {
namespace {

void AppendBytes(Bytes bytes, std::string& out) {
  out += R"({"base64":")" + ToBase64(bytes) + "\"}";
}

void AppendString(Bytes text, std::string& out) {
  if (!IsValidUtf8(text)) return AppendBytes(text, out);
  AppendJsonText({.kind = JsonValue::Kind::kString, .bytes = text}, out);
}

// A document goes as a string, so that its own null is not SQL's, and no reader rounds its numbers.
void AppendValue(const FieldText& value, std::string& out) {
  using Kind = FieldText::Kind;
  if (value.kind == Kind::kText || value.kind == Kind::kJson) return AppendString(value.text, out);
  if (value.kind == Kind::kBytes) return AppendBytes(value.text, out);
  if (value.kind == Kind::kJsonEdits) {
    out += R"({"json_edits":)" + value.text + "}";
  } else {
    out += value.kind == Kind::kNull ? "null" : value.text;
  }
}

void AppendColumnName(const TableMap& table, std::size_t column, std::string& out) {
  const std::string& name = table.columns[column].name;
  AppendString(name.empty() ? fmt::format("@{}", column + 1) : name, out);
}

Status AppendImage(const RowImage& image, const TableMap& table, std::string& out) {
  out += '{';
  for (std::size_t i = 0; i < image.size(); ++i) {
    if (image[i].state == Field::State::kAbsent) continue;
    if (out.back() != '{') out += ',';
    AppendColumnName(table, i, out);
    TRY_ASSIGN(const FieldText value, ReadField(table.columns[i], image[i]));
    AppendValue(value, out += ':');
  }
  out += '}';
  return Status::Ok();
}

void AppendKey(const std::vector<std::size_t>& key, const TableMap& table, std::string& out) {
  out += '[';
  for (const std::size_t column : key) {
    if (out.back() != '[') out += ',';
    AppendColumnName(table, column, out);
  }
  out += ']';
}

void AppendPosition(const Position& position, std::string& out) {
  AppendString(position.file, out += R"(,"file":)");
  out += fmt::format(R"(,"position":{})", position.offset.value);
}

class JsonFormat final : public ChangeFormat {
 public:
  explicit JsonFormat(bool has_names) : has_names_(has_names) {}

  void Begin(const SourceTransaction& transaction, const SegmentHeader& /*file*/) override {
    transaction_ = transaction;
    transaction_members_.clear();
  }

  Status AppendRow(const RowChange& change, const TableDescription& description,
                   std::string& out) override {
    const TableMap& table = has_names_ ? *description.named : *description.typed;
    AppendString(NameOf(change.op), line_ = R"({"op":)");
    AppendString(table.name.schema, line_ += R"(,"schema":)");
    AppendString(table.name.table, line_ += R"(,"table":)");
    if (change.op != RowOp::kInsert)
      TRY(AppendImage(change.before, table, line_ += R"(,"before":)"));
    if (change.op != RowOp::kDelete) TRY(AppendImage(change.after, table, line_ += R"(,"after":)"));
    if (description.definition != nullptr || !description.key.empty()) {
      AppendKey(description.key, table, line_ += R"(,"key":)");
    }
    out.append(line_).append(TransactionMembers()).append("}\n");
    return Status::Ok();
  }

  void AppendDdl(const Statement& statement, std::string& out) override {
    AppendString(statement.event.database, out += R"({"op":"ddl","schema":)");
    AppendString(TextOf(statement), out += R"(,"sql":)");
    out += "}\n";
  }

  void AppendSynced(const Position& position, const GtidSet& gtids, bool force,
                    std::string& out) override {
    AppendPosition(position, out += R"({"op":"synced")");
    AppendString(gtids.ToString(), out += R"(,"gtid_set":)");
    out += fmt::format(",\"force\":{}}}\n", force);
  }

 private:
  const std::string& TransactionMembers() {
    if (transaction_members_.empty()) {
      const std::optional<Gtid>& gtid = transaction_.gtid;
      transaction_members_ = fmt::format(R"(,"time":"{}","gtid":{})", FormatTime(transaction_.time),
                                         gtid ? '"' + gtid->ToString() + '"' : "null");
      AppendPosition(transaction_.start, transaction_members_);
    }
    return transaction_members_;
  }

  bool has_names_;
  SourceTransaction transaction_;
  std::string transaction_members_;  // Empty until its first row.
  std::string line_;
};

}  // namespace

std::unique_ptr<ChangeFormat> MakeJsonFormat(bool has_names) {
  return std::make_unique<JsonFormat>(has_names);
}

}  // namespace binrelay
