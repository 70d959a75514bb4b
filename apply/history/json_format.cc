#include <fmt/core.h>

#include <unordered_map>

#include "apply/history/change_format.h"
#include "apply/history/statement_scope.h"
#include "apply/stream/field_text.h"
#include "base/crypto.h"
#include "protocol/rows/charset.h"
#include "protocol/rows/json.h"

namespace binrelay {
namespace {

constexpr std::size_t kMostNamedTables = 4096;

void AppendBytes(Bytes bytes, std::string& out) {
  out += R"({"base64":")" + ToBase64(bytes) + "\"}";
}

void AppendUtf8String(Bytes text, std::string& out) {
  AppendJsonText({.kind = JsonValue::Kind::kString, .bytes = text}, out);
}

void AppendString(Bytes text, std::string& out) {
  IsValidUtf8(text) ? AppendUtf8String(text, out) : AppendBytes(text, out);
}

// A document goes as a string, so that its own null is not SQL's, and no reader rounds its numbers.
void AppendValue(const FieldText& value, std::string& out) {
  using Kind = FieldText::Kind;
  if (value.kind == Kind::kText) return AppendUtf8String(value.text, out);
  if (value.kind == Kind::kJson) return AppendString(value.text, out);
  if (value.kind == Kind::kBytes) return AppendBytes(value.text, out);
  if (value.kind == Kind::kJsonEdits) {
    out += R"({"json_edits":)" + value.text + "}";
  } else {
    out += value.kind == Kind::kNull ? Bytes("null") : Bytes(value.text);
  }
}

// A table's names as JSON, which every one of its rows repeats.
struct TableNames {
  explicit TableNames(const TableMap& table) : columns(table.columns.size()) {
    AppendString(table.name.schema, members = R"(,"schema":)");
    AppendString(table.name.table, members += R"(,"table":)");
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::string& name = table.columns[i].name;
      AppendString(name.empty() ? fmt::format("@{}", i + 1) : name, columns[i]);
    }
  }

  std::string members;
  std::vector<std::string> columns;
};

Status AppendImage(const RowImage& image, const TableMap& table, const TableNames& names,
                   std::string& out) {
  out += '{';
  for (std::size_t i = 0; i < image.size(); ++i) {
    if (image[i].state == Field::State::kAbsent) continue;
    if (out.back() != '{') out += ',';
    const Result<FieldText> value = ReadField(table.columns[i], image[i]);
    if (!value.ok()) return value.status();
    AppendValue(*value, out.append(names.columns[i]) += ':');
  }
  out += '}';
  return Status::Ok();
}

void AppendKey(const std::vector<std::size_t>& key, const TableNames& names, std::string& out) {
  out += '[';
  for (const std::size_t column : key) {
    if (out.back() != '[') out += ',';
    out += names.columns[column];
  }
  out += ']';
}

void AppendPosition(const Position& position, std::string& out) {
  AppendString(position.file, out += R"(,"file":)");
  out.append(R"(,"position":)").append(std::to_string(position.offset.value));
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
    const std::size_t start = out.size();
    const Status outcome = AppendRowLine(change, description, out);
    if (!outcome.ok()) out.resize(start);
    return outcome;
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
    out += force ? ",\"force\":true}\n" : ",\"force\":false}\n";
  }

 private:
  Status AppendRowLine(const RowChange& change, const TableDescription& description,
                       std::string& out) {
    const std::shared_ptr<const TableMap>& table =
        has_names_ ? description.named : description.typed;
    if (names_.size() > kMostNamedTables) names_.clear();
    const TableNames& names = names_.try_emplace(table, *table).first->second;
    out.append(R"({"op":")").append(NameOf(change.op)).append("\"").append(names.members);
    if (change.op != RowOp::kInsert)
      TRY(AppendImage(change.before, *table, names, out += R"(,"before":)"));
    if (change.op != RowOp::kDelete)
      TRY(AppendImage(change.after, *table, names, out += R"(,"after":)"));
    if (description.definition != nullptr || !description.key.empty())
      AppendKey(description.key, names, out += R"(,"key":)");
    out.append(TransactionMembers()).append("}\n");
    return Status::Ok();
  }

  const std::string& TransactionMembers() {
    std::string& members = transaction_members_;
    if (!members.empty()) return members;
    const std::optional<Gtid>& gtid = transaction_.gtid;
    members.append(R"(,"time":")").append(FormatTime(transaction_.time)).append(R"(","gtid":)");
    gtid ? members.append("\"").append(gtid->ToString()).append("\"") : members.append("null");
    AppendPosition(transaction_.start, members);
    return members;
  }

  bool has_names_;
  SourceTransaction transaction_;
  std::string transaction_members_;  // Empty until its first row.
  std::unordered_map<std::shared_ptr<const TableMap>, TableNames> names_;
};

}  // namespace

std::unique_ptr<ChangeFormat> MakeJsonFormat(bool has_names) {
  return std::make_unique<JsonFormat>(has_names);
}

}  // namespace binrelay
