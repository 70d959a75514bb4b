#pragma once

// All in which targets differ.

#include "apply/dialect/plan/plan.h"
#include "apply/dialect/plan/traits.h"
#include "apply/schema/statement.h"
#include "apply/server/facts.h"
#include "apply/server/lease_terms.h"
#include "apply/server/own_table.h"
#include "apply/server/target_table.h"

namespace binrelay {

// What an error from the target calls for.
enum class ErrorClass {
  kRetryable,  // Connect again, read the checkpoint, and go on from there.
  kTooLarge,   // The same, with a smaller transaction.
  kPermanent,  // A person.
};

// One step, made ready to be found again after a crash.
struct DdlIntent {
  std::string sql;
  std::string evidence;  // Stored before the step runs. Never empty, and at most 255 bytes.
};

// What a target can do with values.
struct ValueTraits {
  bool has_json_type = true;
  bool has_json_table = true;
  bool has_json_decimals = true;  // Otherwise they become doubles.
  bool has_json_bytes = true;
  bool hex_is_bit_in_json = false;  // Otherwise a bare hex literal becomes a VARBINARY there.
  bool wants_utf8 = false;        // Whether all text must come as UTF-8, whatever its column says.
  bool swaps_wide_bits = false;   // Whether VALUES() garbles a BIT of more than 56 bits.
  bool rounds_wide_sets = false;  // Whether a SET becomes a number only by way of a double.
  bool blurs_json_types = false;  // Whether 1 and 1.0 print alike, and count as no change.
  bool cascades_set_timestamps = false;  // Whether a cascade sets off ON UPDATE CURRENT_TIMESTAMP.
  bool prefers_row_lists = false;        // Whether (a,b) IN (...) finds rows by an index.
};

struct LockOutcome {
  bool is_taken = false;
  std::string awaited;              // Otherwise, what its holder is running, if that is known.
  std::optional<LeaseTerms> lease;  // If it lasts only while it is renewed.
};

class Dialect {
 public:
  virtual ~Dialect() = default;

  // Such as "TiDB v8.5.0".
  virtual std::string Name() const = 0;
  // For every session. Variables that the target lacks are left out.
  virtual SessionSettings Settings() const = 0;
  // Starts a transaction. With `is_concurrent`, other connections of ours write at the same time.
  virtual std::vector<std::string> Begin(bool is_concurrent) const = 0;
  virtual ValueTraits value_traits() const = 0;
  // For an error of Code::kServer.
  virtual ErrorClass Classify(const Status& error) const = 0;

  // Takes the lock that a live applier holds for as long as its session lasts.
  virtual Result<LockOutcome> Lock(ServerSession& session, const std::string& name) const = 0;

  virtual const DdlTraits& ddl_traits() const = 0;
  // Fails where rows would differ, or could not be held.
  virtual Result<DdlPlan> PlanFor(const PlanRequest& request) const = 0;
  // Changes the settings of a plan's session to those that the target takes.
  virtual void Adapt(SessionSettings& /*settings*/) const {}
  // `sql` is a step of `statement`, or an operator's replacement for one. It will run under
  // `settings`.
  virtual Result<DdlIntent> Intend(ServerSession& session, const Statement& statement,
                                   const SessionSettings& settings, std::string sql) const = 0;
  // Whether the step took effect, once the session that was running it has ended. Fails with
  // Code::kIo while the target is still at it.
  virtual Result<bool> DidRun(ServerSession& session, const Statement& statement,
                              const std::string& evidence) const = 0;
};

// Asks the target what it is. `applier` is the name of the checkpoint.
Result<std::unique_ptr<Dialect>> DetectDialect(ServerSession& session, const ServerFacts& facts,
                                               const std::string& applier);

}  // namespace binrelay
