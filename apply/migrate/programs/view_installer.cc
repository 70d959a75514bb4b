#include "apply/migrate/programs/view_installer.h"

#include <fmt/core.h>

#include <utility>

#include "apply/dialect/plan/translator.h"
#include "apply/schema/collations.h"
#include "apply/schema/sql_text.h"
#include "apply/sync/ddl/ddl.h"
#include "base/text.h"

namespace binrelay {
namespace {

// A view as SHOW CREATE VIEW gives it, on either side of its definer.
struct ShownView {
  std::string head;  // Without CREATE.
  AccountName definer;
  std::string tail;

  static ShownView Parse(const std::string& create) {
    ShownView view;
    Tokens tokens(create, {});
    tokens.Accept("CREATE");
    const std::size_t start = tokens.mark();
    while (!tokens.AtEnd() && !tokens.Sees("DEFINER =")) tokens.Next();
    view.head = tokens.TextSince(start);
    tokens.Accept("DEFINER =");
    view.definer.user = tokens.Next().text;
    if (tokens.Peek().kind == Token::Kind::kUserVariable) view.definer.host = tokens.Next().text;
    view.tail = create.substr(tokens.Peek().begin);
    return view;
  }
};

}  // namespace

Status AddSourceViews(SourceReader& reader, const Rules& rules, SourceViews& views) {
  TRY_ASSIGN(const ResultSet rows,
             reader.session().Query("SELECT table_schema AS db, table_name AS name, definer AS "
                                    "account, collation_connection AS own FROM "
                                    "information_schema.views WHERE table_schema <> 'sys'"));
  for (std::size_t row = 0; row < rows.rows.size(); ++row) {
    const TableName name{rows.Text(row, "db"), rows.Text(row, "name")};
    if (!rules.Includes(name) || rules.Ignores(name, "create view")) continue;
    views.try_emplace(
        rules.Destination(name),
        SourceView{&reader, &rules, name, AccountName::Parse(rows.Text(row, "account")),
                   schema::CanonicalCollation(rows.Text(row, "own"))});
  }
  return Status::Ok();
}

Result<std::vector<TableName>> FindMissingViews(Target& target, const SourceViews& views) {
  std::vector<TableName> missing;
  for (const auto& [destination, view] : views) {
    // Any other error is about a view that is there.
    const Result<ObjectKind> kind = KindOf(target.control(), destination);
    if (kind.status().code() != Status::Code::kServer) TRY(kind.status());
    if (kind.ok() && *kind == ObjectKind::kNone) missing.push_back(destination);
  }
  return missing;
}

Status ViewInstaller::Install(const SourceViews& views) {
  TRY(CreateMissing(views));
  for (const auto& [destination, view] : views) {
    const Status restored = RestoreDefiner(destination, view);
    if (restored.ok()) continue;
    if (target_.Classify(restored) == ErrorClass::kRetryable) return restored;
    transcript_.Fault(fmt::format("cannot give the view {} its definer {}: {}",
                                  destination.ToString(), view.definer.Sql(), restored.ToString()));
  }
  return Status::Ok();
}

// One may need another, so it goes round until no more can be made.
Status ViewInstaller::CreateMissing(const SourceViews& views) {
  TRY_ASSIGN(std::vector<TableName> missing, FindMissingViews(target_, views));
  std::map<TableName, Status> errors;
  for (std::size_t before = 0; std::exchange(before, missing.size()) != missing.size();) {
    errors.clear();
    for (const TableName& name : std::exchange(missing, {})) {
      const Status made = Create(name, views.at(name));
      if (made.ok()) {
        transcript_.Say("installed the view " + name.ToString());
        continue;
      }
      if (target_.Classify(made) == ErrorClass::kRetryable) return made;
      errors[name] = made;
      missing.push_back(name);
    }
  }
  for (const auto& [name, error] : errors) {
    const std::string what = fmt::format("the view {}: {}", name.ToString(), error.ToString());
    if (target_.dialect().ddl_traits().is_tidb && !IsAccessDenied(error)) {
      transcript_.Say("TiDB cannot take " + what);
    } else {
      transcript_.Fault("cannot install " + what);
    }
  }
  return Status::Ok();
}

Status ViewInstaller::Create(const TableName& destination, const SourceView& view) {
  SourceReader& reader = *view.reader;
  TRY_ASSIGN(std::string sql, reader.DefinitionOf({SourceObject::Kind::kView, view.name}));
  TRY_ASSIGN(const ResultSet shown, reader.session().Query("SELECT @@version AS version"));
  const auto version = schema::ServerVersion::Parse(shown.Text(0, "version"));
  TRY_ASSIGN(const Statement create, Statement::Parse({.sql = std::move(sql),
                                                       .database = view.name.schema,
                                                       .client_charset = kUtf8mb4Collation},
                                                      reader.flavor()));
  const Ddl ddl{create, schema::Interpret(create, {}, {version}), version};
  TRY_ASSIGN(const Ddl routed, ddl.Routed(*view.rules));
  TRY_ASSIGN(const DdlPlan plan,
             target_.dialect().PlanFor({routed.statement, routed.change, version}));
  Translator translator(version, target_.dialect().ddl_traits());
  const SessionSettings settings = SessionWith(translator.TranslateCollation(view.collation));
  for (const DdlStep& step : plan.steps) TRY(writer_.Run(destination.schema, settings, step.sql));
  return Status::Ok();
}

// The query stays the target's own.
Status ViewInstaller::RestoreDefiner(const TableName& destination, const SourceView& view) {
  const Result<ResultSet> shown =
      target_.control().Query("SHOW CREATE VIEW " + QuoteName(destination));
  if (IsMissing(shown.status())) return Status::Ok();
  TRY(shown.status());
  const ShownView present = ShownView::Parse(shown->Text(0, "Create View"));
  const std::optional<AccountName> definer = definers_.Find(view.definer);
  if (present.definer == view.definer || present.definer == definer) {
    if (definers_.MayExist(present.definer)) return Status::Ok();
  }
  TRY_ASSIGN(const bool is_ours, MayBeApplier(present.definer));
  if (!is_ours) {
    transcript_.Say(
        fmt::format("the view {} is left as it is: its definer {} is not binrelay's account",
                    destination.ToString(), present.definer.Sql()));
    return Status::Ok();
  }
  if (!definer) definers_.CountStandIn(view.definer);
  if (!definer && definers_.MayExist(present.definer)) return Status::Ok();
  const AccountName& chosen = definer ? *definer : definers_.own();
  Status replaced =
      writer_.Run(destination.schema, SessionWith(shown->Text(0, "collation_connection")),
                  fmt::format("CREATE OR REPLACE {} DEFINER = {} {}", present.head, chosen.Sql(),
                              present.tail));
  constexpr std::uint16_t kMayNotNameDefiner = 1227;
  if (replaced.server_errno() == kMayNotNameDefiner && definer) {
    definers_.Deny(view.definer, replaced);
    definers_.CountStandIn(view.definer);
    return Status::Ok();
  }
  if (replaced.ok()) {
    transcript_.Say(
        fmt::format("the view {} now has the definer {}", destination.ToString(), chosen.Sql()));
  }
  return replaced;
}

// This command may run under another account than the applier did, and that one may be gone.
Result<bool> ViewInstaller::MayBeApplier(const AccountName& account) {
  if (account == definers_.own() || !definers_.MayExist(account)) return true;
  const Result<ResultSet> grants = target_.control().Query("SHOW GRANTS FOR " + account.Sql());
  if (grants.status().code() == Status::Code::kServer) return false;
  TRY(grants.status());
  for (const Row& row : grants->rows) {
    const std::string grant = row.front().value_or("");
    const bool writes = Contains(grant, "INSERT") || Contains(grant, "ALL PRIVILEGES");
    if (writes && (Contains(grant, " ON *.* ") || Contains(grant, " ON `binrelay`.* ")))
      return true;
  }
  return false;
}

SessionSettings ViewInstaller::SessionWith(const std::string& collation) const {
  const bool is_taken = target_.facts().HasCollation(collation) &&
                        (!target_.dialect().ddl_traits().is_tidb || collation.starts_with("utf8"));
  return is_taken ? SessionSettings{{"collation_connection", collation}} : SessionSettings();
}

}  // namespace binrelay
