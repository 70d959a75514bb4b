#include "apply/sync/applier.h"

#include "apply/sync/supervisor.h"
#include "base/thread_name.h"

namespace binrelay {

Applier::Applier(ApplierOptions options, Feed feed, Migration& migration,
                 Copier::Factory new_copier, Log log)
    : waiter_(std::make_unique<Waiter>()),
      supervisor_(std::make_unique<Supervisor>(std::move(options), std::move(feed), migration,
                                               std::move(new_copier), *waiter_, std::move(log))),
      thread_([this] {
        NameThisThread("applier");
        supervisor_->Run();
      }) {}

Applier::~Applier() {
  waiter_->Cancel();
  thread_.join();
}

std::shared_ptr<const ApplierStatus> Applier::status() const { return supervisor_->status(); }

Result<std::string> Applier::Decide(Decision decision) {
  return supervisor_->Decide(std::move(decision));
}

Result<bool> HasCheckpoint(const ApplierOptions& options) {
  Waiter waiter;
  TRY_ASSIGN(const auto target, Target::Open(waiter, options.target.endpoint, options.name));
  TRY_ASSIGN(const std::optional<Progress> progress, Checkpoint(*target, options.name).Peek());
  return progress.has_value();
}

}  // namespace binrelay
