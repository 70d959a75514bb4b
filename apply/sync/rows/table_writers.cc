#include "apply/sync/rows/table_writers.h"

#include <algorithm>

#include "apply/dialect/fingerprint.h"
#include "apply/schema/syntax.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {

Result<TableWriter*> TableWriters::WriterFor(const Layout& source) {
  auto found = writers_.find(source);
  if (found == writers_.end()) {
    TRY_ASSIGN(auto writer, MakeWriter(source));
    found = writers_.emplace(source, std::move(writer)).first;
  }
  return found->second.get();
}

void TableWriters::Forget(const Statement& statement) {
  if (rules_.rearrange()) return ForgetAll();  // Other sources get their turn meanwhile.
  writers_.clear();
  std::vector<TableName> names;
  for (const NamedObject& object : statement.objects) {
    // A server may read such a name otherwise: it can fold its case, or misread it in gbk.
    if (!IsAscii(object.name.ToString())) return ForgetAll();
    const TableName named = Lowered(names.emplace_back(object.name));
    tables_.erase(named);
    if (!named.table.empty()) continue;
    std::erase_if(tables_, [&](const auto& entry) { return entry.first.schema == named.schema; });
  }
  foreign_keys_.Forget(names, !statement.syntax->references.empty());
}

void TableWriters::ForgetAll() {
  writers_.clear();
  tables_.clear();
  foreign_keys_.ForgetAll();
}

Result<std::unique_ptr<TableWriter>> TableWriters::MakeWriter(const Layout& source) {
  TRY_ASSIGN(Layout placed, place_(source));
  if (placed == nullptr) return nullptr;
  // Only the data dictionary of MySQL 8 is sure to change just the keys that a statement concerns.
  const DdlTraits& server = target_.dialect().ddl_traits();
  const bool by_table = !server.is_tidb && server.version.IsMySql(80000);
  TRY_ASSIGN(const bool has_new_keys, foreign_keys_.Refresh(target_.control(), by_table));
  if (has_new_keys) {
    zoned_cascades_ = {};
    quiet_cascades_.clear();
  }
  const TableName destination = rules_.Destination(source->name);
  std::shared_ptr<const TargetTable>& table = tables_[Lowered(destination)][destination];
  if (table == nullptr) {
    TRY_ASSIGN(TargetTable read, TargetTable::Read(target_.control(), destination));
    table = std::make_shared<const TargetTable>(std::move(read));
  }
  TRY_ASSIGN(const bool cascades, zoned_cascades_.StartAt(destination, foreign_keys_, target_));
  const ValueTraits traits = target_.dialect().value_traits();
  TRY_ASSIGN(auto writer, TableWriter::Make(std::move(placed), table,
                                            foreign_keys_.RelationsOf(Lowered(destination)), traits,
                                            {target_.source_zone(), cascades}));
  TRY(OfferSingleScan(*writer));
  if (!traits.cascades_set_timestamps) return writer;
  if (!quiet_cascades_.contains(destination)) {
    TRY_ASSIGN(auto read, QuietCascades::Read(target_.control(), destination, foreign_keys_));
    quiet_cascades_[destination] = std::move(read);
  }
  writer->SpellOut(quiet_cascades_[destination]);
  return writer;
}

// TiDB may evaluate a condition on several threads. In a partitioned table, a lone statement scans
// only its row's partition. A replica of the target would run a logged scan without its check.
Status TableWriters::OfferSingleScan(TableWriter& writer) {
  if (target_.dialect().ddl_traits().is_tidb || !writer.suits_single_scan()) return Status::Ok();
  const ServerFacts& facts = target_.facts();
  if (facts.Get("log_bin") == "ON" && facts.Get("binlog_format") == "STATEMENT")
    return Status::Ok();
  TRY_ASSIGN(const std::string definition, DefinitionOf(target_.control(), writer.name()));
  if (Contains(definition, "PARTITION BY")) return Status::Ok();
  constexpr std::uint64_t kLargestPacket = std::uint64_t{4} << 20;
  const auto packet = ParseUnsigned(facts.Get("max_allowed_packet"));
  writer.UseSingleScan(std::min(packet.value_or(kLargestPacket), kLargestPacket) / 2);
  return Status::Ok();
}

}  // namespace binrelay
