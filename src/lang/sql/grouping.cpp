#include "lang/sql/grouping.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "data/nested.h"
#include "lang/sql/aggregates.h"
#include "lang/sql/calls.h"

namespace penstock::sql {
namespace {

ExprPtr record_of(const NamedWindow& window) {
  Arena arena;
  NestedBuilder record;
  record.add(arena.copy("Id"), window.id ? Value::text(arena.copy(*window.id)) : Value());
  return constant(record.finish_record(arena));
}

}  // namespace

Grouping::Grouping(Context& context, const Scope& scope, const Select& select)
    : context_(context), rows_(context, scope) {
  bind_keys(select);
  if (!windows_.empty()) return;
  const bool has_keys = !select.group_by.empty();
  context.require_bounded(scope.node, scope.is_reference, has_keys ? select.group_by_where : select.where,
                          has_keys ? "GROUP BY with no window" : "An aggregate with no window",
                          has_keys ? "Add a window to the keys, such as TumblingWindow(minute, 1)."
                                   : "Add a window, such as GROUP BY TumblingWindow(minute, 1).");
  windows_.emplace_back();
}

void Grouping::bind_keys(const Select& select) {
  std::vector<Formula> keys;
  for (const ExpressionPtr& key : select.group_by) {
    std::vector<NamedWindow> windows = bind_windows(*key, rows_);
    if (windows.empty()) {
      keys.push_back(bind_key(*key, select));
    } else if (windows_.empty()) {
      windows_ = std::move(windows);
    } else {
      refuse(key->where, "GROUP BY already has a window", "To aggregate over several, write Windows(first, second).");
    }
  }
  const auto is_time = [](const Formula& key) { return key.expr->kind == Expr::Kind::event_time; };
  if (windows_.empty() && std::erase_if(keys, is_time) > 0) windows_.push_back({{.kind = Window::Kind::snapshot}});

  for (Formula& key : within_partitions(context_, rows_.scope(), std::move(keys))) {
    const ColumnId id = context_.add_column_for(key.text, *key.expr);
    own_columns_.insert(id);
    aggregate_.keys.push_back({id, std::move(key)});
  }
}

// In a join, `field` and `source.field` are one key, whichever of them GROUP BY and the select list each write.
Formula Grouping::bind_key(const Expression& key, const Select& select) {
  const auto is_qualified = [&](const Expression& path) {
    return path.kind == Expression::Kind::path && path.names.size() == 2 &&
           rows_.scope().find(path.names[0].text) != nullptr;
  };
  std::vector<const Expression*> spellings;
  for (const auto& [alias, value] : select.items) {
    if (key.is_single_name() && is_qualified(*value) && same_name(value->name(), key.name()))
      spellings.push_back(value.get());
    has_select_item_as_key_ |= key.literal || (key.is_single_name() && alias && same_name(alias->text, key.name()));
  }
  const Expression& meant = spellings.size() == 1 ? *spellings.front() : key;
  Formula bound = rows_.formula(meant);
  if (is_qualified(meant)) qualified_keys_.emplace(fold_name(meant.name()), bound.expr);
  return bound;
}

ExprPtr Grouping::row_value(const Expression& part) const {
  const std::string name = part.is_single_name() && rows_.scope().find(part) == nullptr ? fold_name(part.name()) : "";
  return qualified_keys_.count(name) == 1 ? qualified_keys_.find(name)->second : rows_.bind(part);
}

Formula Grouping::formula(const Expression& expression, const Override& override) {
  std::vector<std::pair<const Expression*, ExprPtr>> row_values;
  const ExpressionBinder groups(context_, rows_.scope(), [&](const Expression& part) -> ExprPtr {
    if (ExprPtr value = override ? override(part) : nullptr) return value;
    if (is_aggregate(part)) return column(result_of(part));
    if (part.kind == Expression::Kind::window) return window_record();
    if (part.kind != Expression::Kind::path && !analytic_kind(part)) return nullptr;
    return row_values.emplace_back(&part, row_value(part)).second;
  });
  Formula bound = groups.formula(expression);
  bound.expr = reusing(bound.expr, aggregate_.keys);

  const std::optional<ColumnId> stray = ungrouped_column(*bound.expr);
  if (!stray) return bound;
  for (const auto& [part, value] : row_values) {
    if (ungrouped_column(*reusing(value, aggregate_.keys)) == stray) refuse_ungrouped(part->where);
  }
  refuse_ungrouped(expression.where);
}

ExprPtr Grouping::per_group(const ExprPtr& value, const Location& where) const {
  ExprPtr grouped = reusing(value, aggregate_.keys);
  if (ungrouped_column(*grouped)) refuse_ungrouped(where);
  return grouped;
}

bool Grouping::has_key_reading(const Expr& value) const {
  std::vector<ColumnId> wanted;
  collect_columns(value, wanted);
  std::vector<ColumnId> read;
  for (const Definition& key : aggregate_.keys) collect_columns(*key.formula.expr, read);
  return std::ranges::find_first_of(wanted, read) != wanted.end();
}

std::optional<ColumnId> Grouping::ungrouped_column(const Expr& value) const {
  std::vector<ColumnId> read;
  collect_columns(value, read);
  const auto stray = std::ranges::find_if(read, [&](ColumnId id) { return !own_columns_.contains(id); });
  return stray == read.end() ? std::nullopt : std::optional(*stray);
}

void Grouping::refuse_ungrouped(const Location& where) const {
  const std::string text = quote(where);
  std::string hint = fmt::format("Add it to GROUP BY, or aggregate it, as in MAX({}).", text);
  if (has_select_item_as_key_) hint = "GROUP BY does not see the select list's names or positions: repeat the value.";
  if (text.ends_with('*')) hint = "List the keys and aggregates. TopOne() and Collect() give whole events.";
  refuse(where, fmt::format("'{}' is neither a key of GROUP BY nor inside an aggregate", text), std::move(hint));
}

ColumnId Grouping::result_of(const Expression& call) {
  AggregateCall bound = bind_aggregate(call, rows_);
  for (const Aggregate::Result& known : aggregate_.results) {
    if (same_aggregate(known.call, bound)) return known.column;
  }
  if (aggregate_.results.size() == max_list_size) {
    refuse(call.where, fmt::format("A SELECT can have at most {}", format_count(max_list_size, "aggregate")));
  }
  const bool keeps_type = bound.kind == AggregateCall::Kind::min || bound.kind == AggregateCall::Kind::max;
  const ColumnId id = keeps_type ? context_.add_column_for(quote(call.where), *bound.argument.expr)
                                 : context_.plan.add_column(quote(call.where));
  own_columns_.insert(id);
  return aggregate_.results.emplace_back(id, std::move(bound)).column;
}

ExprPtr Grouping::window_record() {
  if (windows_.size() == 1) return record_of(windows_.front());
  if (!window_column_) own_columns_.insert(window_column_.emplace(context_.plan.add_column("System.Window()")));
  return column(*window_column_);
}

NodeId Grouping::finish() {
  if (windows_.size() == 1) {
    aggregate_.window = windows_.front().window;
    return context_.add(aggregate_, {rows_.scope().node});
  }
  Union merge;
  for (const Definition& key : aggregate_.keys) merge.columns.push_back({key.column});
  for (const Aggregate::Result& result : aggregate_.results) merge.columns.push_back({result.column});
  if (window_column_) merge.columns.push_back({*window_column_});
  std::vector<NodeId> branches;
  branches.reserve(windows_.size());
  for (const NamedWindow& window : windows_) branches.push_back(add_window(window, merge));
  return context_.add(std::move(merge), std::move(branches));
}

NodeId Grouping::add_window(const NamedWindow& window, Union& merge) {
  auto merged = merge.columns.begin();
  const auto next_column = [&] {
    const ColumnId id = context_.add_column_like(merged->column);
    return (merged++)->from.emplace_back(id);
  };
  Aggregate branch = aggregate_;
  branch.window = window.window;
  for (Definition& key : branch.keys) key.column = next_column();
  for (Aggregate::Result& result : branch.results) result.column = next_column();
  Project naming;
  if (window_column_) naming.definitions.push_back({next_column(), {record_of(window), "System.Window()"}});
  return context_.add_project(std::move(naming), context_.add(std::move(branch), {rows_.scope().node}));
}

}  // namespace penstock::sql
