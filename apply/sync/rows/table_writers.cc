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
  for (const NamedObject& object : statement.objects) {
    // A server may read such a name otherwise: it can fold its case, or misread it in gbk.
    if (!IsAscii(object.name.ToString())) return ForgetAll();
    const TableName named = Lowered(object.name);
    const auto is_named = [&named](const TableName& table) {
      return table.schema == named.schema && (named.table.empty() || table.table == named.table);
    };
    std::erase_if(tables_, [&](const auto& entry) { return is_named(Lowered(entry.first)); });
    // Listing them makes an older server open every table, so it is not done lightly.
    const auto is_involved = [&](const ForeignKey& key) {
      return is_named(key.child) || is_named(key.parent);
    };
    if (foreign_keys_ && std::ranges::any_of(*foreign_keys_, is_involved)) foreign_keys_.reset();
  }
  if (!statement.syntax->references.empty()) foreign_keys_.reset();
}

void TableWriters::ForgetAll() {
  writers_.clear();
  tables_.clear();
  foreign_keys_.reset();
}

Result<std::unique_ptr<TableWriter>> TableWriters::MakeWriter(const Layout& source) {
  TRY_ASSIGN(Layout placed, place_(source));
  if (placed == nullptr) return nullptr;
  if (!foreign_keys_) {
    TRY_ASSIGN(foreign_keys_, ReadForeignKeys(target_.control()));
    zoned_cascades_ = {};
    quiet_cascades_.clear();
  }
  const TableName destination = rules_.Destination(source->name);
  std::shared_ptr<const TargetTable>& table = tables_[destination];
  if (table == nullptr) {
    TRY_ASSIGN(TargetTable read, TargetTable::Read(target_.control(), destination));
    table = std::make_shared<const TargetTable>(std::move(read));
  }
  TRY_ASSIGN(const bool cascades, zoned_cascades_.StartAt(destination, *foreign_keys_, target_));
  const ValueTraits traits = target_.dialect().value_traits();
  TRY_ASSIGN(auto writer, TableWriter::Make(std::move(placed), table, *foreign_keys_, traits,
                                            {target_.source_zone(), cascades}));
  TRY(OfferSingleScan(*writer));
  if (!traits.cascades_set_timestamps) return writer;
  if (!quiet_cascades_.contains(destination)) {
    TRY_ASSIGN(auto read, QuietCascades::Read(target_.control(), destination, *foreign_keys_));
    quiet_cascades_[destination] = std::move(read);
  }
  writer->SpellOut(quiet_cascades_[destination]);
  return writer;
}

// TiDB may evaluate a condition on several threads. In a partitioned table, a lone statement scans
// only its row's partition.
Status TableWriters::OfferSingleScan(TableWriter& writer) {
  if (target_.dialect().ddl_traits().is_tidb || !writer.suits_single_scan()) return Status::Ok();
  TRY_ASSIGN(const std::string definition, DefinitionOf(target_.control(), writer.name()));
  if (Contains(definition, "PARTITION BY")) return Status::Ok();
  constexpr std::uint64_t kLargestPacket = std::uint64_t{4} << 20;
  const auto packet = ParseUnsigned(target_.facts().Get("max_allowed_packet"));
  writer.UseSingleScan(std::min(packet.value_or(kLargestPacket), kLargestPacket) / 2);
  return Status::Ok();
}

}  // namespace binrelay
