// A proxy in front of a real MySQL that passes for TiDB, to bring about the faults that an applier
// must survive there. It shows nothing about what SQL a real TiDB accepts.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "tests/harness/mysql/endpoint.h"

namespace binrelay::harness {

struct TiDbFault {
  enum class Effect {
    kError,        // The transaction is rolled back, and the statement gets the error.
    kErrorAfter,   // The statement runs, and gets the error all the same.
    kCutBefore,    // The connection closes in place of the statement.
    kCutAfter,     // It closes in place of the reply.
    kCutAndDelay,  // It closes, and the statement runs once another session asks for a row lock.
    kQueueJob,     // It closes, and the DDL waits as a job for EndJob().
  };

  // Strikes the next statement that has this text. "COMMIT" means one that follows rows.
  std::string trigger;
  Effect effect = Effect::kError;
  std::uint16_t error = 0;
  std::string message = "injected";
};

class FakeTiDb {
 public:
  struct Options {
    std::string release = "v8.5.0";
    bool hides_version = false;     // As with the option server-version.
    bool has_many_servers = false;  // Then each session is on another.
    bool has_status_port = true;
  };

  // `mysql` needs all privileges.
  FakeTiDb(const Endpoint& mysql, Options options);
  ~FakeTiDb();

  std::string Url() const;

  // Faults strike in the order of these calls.
  void Inject(const TiDbFault& fault);
  std::size_t pending_faults() const;
  // A transaction with more bytes of SQL for rows gets `error`. 0 lifts the limit.
  void LimitTransactions(std::size_t bytes, std::uint16_t error);

  // Runs or cancels the job that kQueueJob has left.
  void EndJob(bool succeeds);
  // Lists finished jobs of other users.
  void AddOtherJobs(int count);
  // How many DDL statements with this text have taken effect.
  int CountJobs(const std::string& text);

 private:
  class Impl;
  class Session;
  std::unique_ptr<Impl> impl_;
};

}  // namespace binrelay::harness
