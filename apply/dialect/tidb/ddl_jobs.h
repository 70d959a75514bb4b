#pragma once

// On TiDB, DDL becomes a job that may finish long after its connection is lost. A job keeps the
// text of its statement, so a comment that no other statement has finds it again.

#include "apply/dialect/dialect.h"

namespace binrelay {

// Puts such a comment before `sql`.
Result<DdlIntent> TagForJobList(ServerSession& session, const std::string& sql);

// False if the statement made no job, and so changed nothing, or if its job was undone. Fails with
// Code::kIo while the job is under way.
Result<bool> DidJobRun(ServerSession& session, const std::string& evidence);

// Names the unfinished job of a statement that starts with such a comment. Empty if there is none.
Result<std::string> NameRunningJob(ServerSession& session, std::string_view statement);

}  // namespace binrelay
