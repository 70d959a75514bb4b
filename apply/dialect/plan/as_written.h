#pragma once

// Statements that keep their own text, and with it the source's session.

#include "apply/dialect/plan/plan.h"
#include "apply/dialect/plan/translator.h"

namespace binrelay {

// With only the edits that every target needs: tables that can roll back, no START TRANSACTION
// after a CREATE TABLE, and views that do not depend on the source's accounts.
Result<DdlPlan> PlanAsWritten(const Statement& written, const DdlTraits& target);

// For CREATE VIEW and ALTER VIEW on an unlike server. The model has no view's query, and a view's
// columns are called after their text, so this too edits rather than prints.
Result<DdlPlan> PlanView(const PlanRequest& request, Translator& translator);

}  // namespace binrelay
