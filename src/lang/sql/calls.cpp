#include "lang/sql/calls.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"

namespace penstock::sql {
namespace {

template <class Meaning>
using Entry = std::pair<std::string_view, Meaning>;

constexpr auto aggregates = std::to_array<Entry<AggregateCall::Kind>>({
    {"COUNT", AggregateCall::Kind::count},
    {"SUM", AggregateCall::Kind::sum},
    {"AVG", AggregateCall::Kind::average},
    {"MIN", AggregateCall::Kind::min},
    {"MAX", AggregateCall::Kind::max},
    {"VAR", AggregateCall::Kind::variance},
    {"VARP", AggregateCall::Kind::variance_population},
    {"STDEV", AggregateCall::Kind::deviation},
    {"STDEVP", AggregateCall::Kind::deviation_population},
    {"Collect", AggregateCall::Kind::collect},
    {"TopOne", AggregateCall::Kind::top_one},
    {"CollectTop", AggregateCall::Kind::collect_top},
    {"PERCENTILE_CONT", AggregateCall::Kind::percentile_continuous},
    {"PERCENTILE_DISC", AggregateCall::Kind::percentile_discrete},
});

constexpr auto analytics = std::to_array<Entry<Analytic::Call::Kind>>({
    {"LAG", Analytic::Call::Kind::lag},
    {"LAST", Analytic::Call::Kind::last},
    {"ISFIRST", Analytic::Call::Kind::is_first},
    {"AnomalyDetection_SpikeAndDip", Analytic::Call::Kind::spike_and_dip},
    {"AnomalyDetection_ChangePoint", Analytic::Call::Kind::change_point},
});

constexpr auto windows = std::to_array<Entry<Window::Kind>>({
    {"TumblingWindow", Window::Kind::hopping},
    {"Tumbling", Window::Kind::hopping},
    {"HoppingWindow", Window::Kind::hopping},
    {"Hopping", Window::Kind::hopping},
    {"SlidingWindow", Window::Kind::sliding},
    {"Sliding", Window::Kind::sliding},
    {"SessionWindow", Window::Kind::session},
    {"Session", Window::Kind::session},
});

constexpr auto units = std::to_array<Entry<Duration>>({
    {"day", one_day},
    {"dd", one_day},
    {"d", one_day},
    {"hour", one_hour},
    {"hh", one_hour},
    {"minute", one_minute},
    {"mi", one_minute},
    {"n", one_minute},
    {"second", one_second},
    {"ss", one_second},
    {"s", one_second},
    {"millisecond", one_millisecond},
    {"ms", one_millisecond},
    {"microsecond", one_microsecond},
    {"mcs", one_microsecond},
});

template <class Meaning, size_t size>
std::optional<Meaning> look_up(const std::array<Entry<Meaning>, size>& entries, const Expression& call) {
  for (const auto& [name, meaning] : entries) {
    if (call.is_call_of(name)) return meaning;
  }
  return std::nullopt;
}

std::string suggest_function(const std::string& name) {
  std::vector<std::string> names = {"CAST", "TRY_CAST", "Windows", "GetMetadataPropertyValue"};
  for (const FunctionPtr& function : builtin_functions().callable()) names.push_back(function->name);
  for (const auto& entry : aggregates) names.emplace_back(entry.first);
  for (const auto& entry : analytics) names.emplace_back(entry.first);
  for (const auto& entry : windows) names.emplace_back(entry.first);
  const std::string nearest = suggest(name, names);
  return nearest.empty() ? fmt::format("A function of your own is called as udf.{}(...).", name) : nearest;
}

void refuse_modifiers(const Expression& call) {
  if (call.over) refuse(call.over->where, fmt::format("{} takes no OVER", call.name()), "Remove it.");
  if (call.distinct) refuse(call.where, fmt::format("{} takes no DISTINCT", call.name()), "Remove it.");
}

void refuse_if_misplaced(const Expression& call) {
  const std::string& name = call.name();
  if (analytic_kind(call)) {
    refuse(call.where, fmt::format("The analytic function {} cannot be used here", name),
           "Compute it in an earlier step, and read that step's column.");
  }
  if (aggregate_kind(call)) {
    refuse(
        call.where, fmt::format("The aggregate {} cannot be used here", name),
        "Aggregates belong in SELECT and HAVING, and cannot nest. Filter on one with HAVING, or use a further step.");
  }
  if (window_kind(call) || call.is_call_of("Windows")) {
    refuse(call.where, "A window can only be a key of GROUP BY", "The end of a row's window is System.Timestamp().");
  }
  if (call.is_call_of("GetArrayElements") || call.is_call_of("GetRecordProperties")) {
    refuse(call.where, fmt::format("{} gives rows, not a value", name),
           fmt::format("Write FROM input CROSS APPLY {}(...) AS name.", name));
  }
}

}  // namespace

std::optional<AggregateCall::Kind> aggregate_kind(const Expression& call) { return look_up(aggregates, call); }

std::optional<Analytic::Call::Kind> analytic_kind(const Expression& call) {
  if (call.over && call.over->limit && aggregate_kind(call)) return Analytic::Call::Kind::trailing;
  return look_up(analytics, call);
}

std::optional<Window::Kind> window_kind(const Expression& call) { return look_up(windows, call); }

bool is_aggregate(const Expression& call) { return aggregate_kind(call) && !analytic_kind(call); }

FunctionPtr scalar_function(const Expression& call) {
  refuse_if_misplaced(call);
  FunctionPtr function = builtin_functions().find(call.name());
  if (!std::ranges::contains(builtin_functions().callable(), function)) {
    refuse(call.names.back().where, fmt::format("There is no function '{}'", call.name()),
           suggest_function(call.name()));
  }
  refuse_modifiers(call);
  return function;
}

FunctionPtr user_function(const Expression& call, const Options& options) {
  refuse_modifiers(call);
  std::vector<std::string> names;
  for (const FunctionPtr& function : options.user_functions) {
    if (same_name(function->name, call.name())) return function;
    names.push_back(function->name);
  }
  refuse(call.names.back().where, fmt::format("There is no user function '{}'", call.name()),
         names.empty() ? "Define it first: this job has no user functions." : suggest_nearest(call.name(), names));
}

void expect_arguments(const Expression& call, size_t least, size_t most, std::string_view usage) {
  const size_t count = call.operands.size();
  if (count >= least && count <= most) return;
  refuse(call.where, fmt::format("{} has too {} arguments", call.name(), count < least ? "few" : "many"),
         fmt::format("Write {}.", usage));
}

std::string keyword(const Expression& argument) {
  if (argument.is_single_name()) return argument.name();
  if (!argument.literal || argument.literal->constant.get().type() != Type::text) {
    refuse(argument.where, "Expected a unit of time", "The first argument is a word such as second, minute or day.");
  }
  return std::string(argument.literal->constant.get().bytes());
}

Duration unit_length(const Expression& unit) {
  const std::string word = keyword(unit);
  std::vector<std::string> full_names;
  for (const auto& [name, length] : units) {
    const bool is_full = name.size() > 3 || name == "day";
    if (same_name(word, name) || (is_full && same_name(word, std::string(name) + "s"))) return length;
    if (is_full) full_names.emplace_back(name);
  }
  refuse(unit.where, fmt::format("'{}' is not a unit for windows and durations", word), suggest(word, full_names));
}

std::optional<SourceGap> as_source_gap(const Expression& call, const Scope& scope) {
  if (!call.is_call_of("DATEDIFF") || call.operands.size() != 3) return std::nullopt;
  const Source* from = scope.find(*call.operands[1]);
  const Source* to = scope.find(*call.operands[2]);
  if (from == nullptr || to == nullptr) return std::nullopt;
  for (const Source* source : {from, to}) {
    if (source->time) continue;
    refuse(call.where, fmt::format("'{}' has no time of its own", source->name),
           "Only streams have one. A join to reference data needs no DATEDIFF.");
  }
  return SourceGap{from, to, unit_length(*call.operands[0])};
}

}  // namespace penstock::sql
