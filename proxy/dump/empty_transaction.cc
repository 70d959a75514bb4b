#include "proxy/dump/empty_transaction.h"

namespace binrelay {
namespace {

std::string EventLike(const Event& model, EventType type, std::uint32_t log_pos, Bytes body) {
  return BuildEvent({model.timestamp(), type, model.server_id(), log_pos, event_flag::kSuppressUse},
                    body, model.checksummed());
}

std::string ControlStatement(const Event& model, std::uint32_t log_pos, Bytes sql) {
  constexpr std::size_t kFixedBytes = 13;  // Thread, duration, error, and no database or settings.
  std::string body;
  ByteWriter(body).Zeros(kFixedBytes).CString("").Raw(sql);
  return EventLike(model, EventType::kQuery, log_pos, body);
}

// Without the flags that would announce DDL or XA, this event also stands for BEGIN.
std::string PlainMariaDbGtid(const Event& original) {
  constexpr std::size_t kNumberAndDomainBytes = 12, kPaddingBytes = 6;
  constexpr std::uint8_t kTransactional = 0x04;
  std::string body(original.body().substr(0, kNumberAndDomainBytes));
  ByteWriter(body).U8(kTransactional).Zeros(kPaddingBytes);
  return EventLike(original, EventType::kMariaDbGtid, original.log_pos(), body);
}

}  // namespace

std::vector<std::string> EmptyTransaction(const Event& gtid_event, FilePos end) {
  const std::string commit =
      ControlStatement(gtid_event, static_cast<std::uint32_t>(end.value), "COMMIT");
  if (gtid_event.type() == EventType::kMariaDbGtid) return {PlainMariaDbGtid(gtid_event), commit};
  return {std::string(gtid_event.bytes()),
          ControlStatement(gtid_event, gtid_event.log_pos(), "BEGIN"), commit};
}

}  // namespace binrelay
