#include "cli/monitor/pages.h"

#include "cli/monitor/activity_json.h"
#include "cli/monitor/metrics.h"
#include "cli/monitor/status_json.h"

namespace binrelay {
namespace {

constexpr const char* kPlainText = "text/plain; charset=utf-8";

// The build joins the files of page/ into one string literal.
constexpr const char* kStatusPage =
#include "status_page.inc"
    ;

HttpPage Readiness(const Report& report) {
  const std::string reasons = report.Unreadiness();
  return reasons.empty() ? HttpPage{kPlainText, "ready\n"} : HttpPage{kPlainText, reasons, 503};
}

}  // namespace

HttpPages MonitoringPages(const std::function<Report()>& report) {
  return {
      {"/", [] { return HttpPage{"text/html; charset=utf-8", kStatusPage}; }},
      {"/status", [report] { return HttpPage{"application/json", RenderStatusJson(report())}; }},
      {"/activity",
       [report] { return HttpPage{"application/json", RenderActivityJson(report())}; }},
      {"/metrics",
       [report] { return HttpPage{"text/plain; version=0.0.4", RenderMetrics(report())}; }},
      {"/healthz", [] { return HttpPage{kPlainText, "alive\n"}; }},
      {"/readyz", [report] { return Readiness(report()); }},
  };
}

}  // namespace binrelay
