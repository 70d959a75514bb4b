#pragma once

#include "protocol/wire/dump.h"
#include "tests/sim/source.h"

namespace binrelay::test {

// A source's answer to one dump request.
class SourceDump {
 public:
  SourceDump(Source& source, Source::Session& session, DumpRequest request);

  // A MySQL error is for the caller to send.
  Task<Status> Run();

 private:
  Status LocateByPosition();
  Status LocateByGtids(const GtidSet& gtids);
  void RegisterReader();
  // Returns whether there is more.
  Result<bool> SendSome();
  Result<bool> NoticeReset() const;
  void BeginFile();
  void Send(Bytes event, bool wants_ack = false);
  Status ReadAcknowledgements();
  void Acknowledge(const Position& position, bool is_promise);
  const GeneratedFile& file() const { return history_.files()[file_]; }

  Source& source_;
  Source::Session& session_;
  DumpRequest request_;
  const History& history_;
  bool semi_sync_;
  std::size_t file_ = 0;
  FilePos offset_ = kFirstEventPos;
  bool checksummed_ = false;
  Instant last_sent_;
};

}  // namespace binrelay::test
