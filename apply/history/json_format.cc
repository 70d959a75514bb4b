#include <unordered_map>

#include "apply/history/change_format.h"
#include "apply/history/json_rows.h"
#include "apply/history/statement_scope.h"

namespace binrelay {
namespace {

constexpr std::size_t kMostNamedTables = 4096;

void AppendPosition(const Position& position, std::string& out) {
  AppendJsonString(position.file, out += R"(,"file":)");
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
    AppendJsonString(statement.event.database, out += R"({"op":"ddl","schema":)");
    AppendJsonString(TextOf(statement), out += R"(,"sql":)");
    out += "}\n";
  }

  void AppendSynced(const Position& position, const GtidSet& gtids, bool force,
                    std::string& out) override {
    AppendPosition(position, out += R"({"op":"synced")");
    AppendJsonString(gtids.ToString(), out += R"(,"gtid_set":)");
    out += force ? ",\"force\":true}\n" : ",\"force\":false}\n";
  }

 private:
  Status AppendRowLine(const RowChange& change, const TableDescription& description,
                       std::string& out) {
    const std::shared_ptr<const TableMap>& table =
        has_names_ ? description.named : description.typed;
    if (tables_.size() > kMostNamedTables) tables_.clear();
    const JsonRows& rows = tables_.try_emplace(table, *table).first->second;
    out += rows.Opening(change.op);
    if (change.op != RowOp::kInsert) TRY(rows.AppendImage(change.before, out += R"(,"before":)"));
    if (change.op != RowOp::kDelete) TRY(rows.AppendImage(change.after, out += R"(,"after":)"));
    if (description.definition != nullptr || !description.key.empty())
      rows.AppendKey(description.key, out += R"(,"key":)");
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
  std::unordered_map<std::shared_ptr<const TableMap>, JsonRows> tables_;
};

}  // namespace

std::unique_ptr<ChangeFormat> MakeJsonFormat(bool has_names) {
  return std::make_unique<JsonFormat>(has_names);
}

}  // namespace binrelay
