#include "apply/stream/schema_history.h"

namespace binrelay {

struct SchemaHistory::State {};

SchemaHistory::SchemaHistory(const StoreFolder&) {}
SchemaHistory::SchemaHistory() = default;
SchemaHistory::~SchemaHistory() = default;

Status SchemaHistory::CatchUp(const std::shared_ptr<StoreReader>&,
                              const std::shared_ptr<const StoreView>&) {
  return Status::Ok();
}

Status SchemaHistory::Seed(const QueryFunction&, Server,
                           const std::function<bool(const TableName&)>&) {
  return Status::Ok();
}

TableDescription SchemaHistory::Describe(const std::shared_ptr<const TableMap>& logged,
                                         Place) const {
  return {.typed = logged, .named = logged, .why_unknown = "there is no schema history"};
}

std::vector<LoggedDdl> SchemaHistory::DdlOn(const TableName&, Place, Place) const { return {}; }
std::vector<Cascade> SchemaHistory::CascadesFrom(const TableName&, Place) const { return {}; }
std::vector<Trigger> SchemaHistory::TriggersOn(const TableName&) const { return {}; }

const TableDescription& DescriptionCache::Describe(const std::shared_ptr<const TableMap>& logged,
                                                   Place place) {
  return known_[logged] = history_.Describe(logged, place);
}

}  // namespace binrelay
