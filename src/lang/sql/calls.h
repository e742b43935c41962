#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lang/sql/scope.h"

// What kind of function a call names, and the checks that all kinds share.
namespace penstock::sql {

// Also for an aggregate's trailing form.
std::optional<AggregateCall::Kind> aggregate_kind(const Expression& call);
std::optional<Analytic::Call::Kind> analytic_kind(const Expression& call);
std::optional<Window::Kind> window_kind(const Expression& call);
// A call that sums up a group.
bool is_aggregate(const Expression& call);

// These refuse a call of any other kind, saying where that belongs.
FunctionPtr scalar_function(const Expression& call);
FunctionPtr user_function(const Expression& call, const Options& options);

// Refuses other than `least` to `most` arguments, showing `usage`.
void expect_arguments(const Expression& call, size_t least, size_t most, std::string_view usage);
// An argument that is a bare word, such as a unit.
std::string keyword(const Expression& argument);
// Of `second`, `ms`, `hours` and so on.
Duration unit_length(const Expression& unit);

// DATEDIFF(unit, a, b) of two sources: the time between their events.
struct SourceGap {
  const Source* from = nullptr;
  const Source* to = nullptr;
  Duration unit = 0;
};
std::optional<SourceGap> as_source_gap(const Expression& call, const Scope& scope);

}  // namespace penstock::sql
