#include "lang/sql/from.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "lang/sql/analytics.h"
#include "lang/sql/expressions.h"
#include "lang/sql/joins.h"
#include "lang/sql/match.h"

namespace penstock::sql {
namespace {

using Calls = std::vector<const Expression*>;

Scope open_table(Context& context, const TableSource& table, const Relation& rows) {
  Scope scope = Scope::of(rows, table.visible_name().text);
  Project keys;
  for (const ExpressionPtr& key : table.partition) {
    // An input with no partitions of its own lacks this field, and is one partition.
    const bool may_be_missing = key->is_single_name() && same_name(key->name(), "PartitionId");
    const Formula value =
        may_be_missing ? Formula{resolve_field(context.plan, rows.shape, {.name = key->name(), .may_be_missing = true}),
                                 key->name()}
                       : ExpressionBinder(context, scope).formula(*key);
    if (value.expr) scope.partition.push_back(context.define(keys, value.text, value));
  }
  scope.node = context.add_project(std::move(keys), scope.node);
  return scope;
}

// Decides which rows each analytic call sees: those of the one stream that it reads, before any join.
class AnalyticPlacer {
 public:
  AnalyticPlacer(const Select& select, std::span<const Scope> tables) : select_(select), tables_(tables) {}

  // An index among the tables, or their count if the call needs the joined rows.
  size_t place(const Expression& call) const {
    std::set<size_t> read;
    walk(&call, [&](const Expression& part) {
      if (part.kind != Expression::Kind::path) return;
      if (const std::optional<size_t> table = owner(part.names.front().text)) read.insert(*table);
    });
    if (read.empty()) return 0;
    const size_t only = *read.begin();
    return read.size() == 1 && only < tables_.size() && (only == 0 || !tables_[only].is_reference) ? only
                                                                                                   : tables_.size();
  }

 private:
  std::optional<size_t> owner(const std::string& name) const {
    for (size_t i = 0; i < tables_.size(); ++i) {
      if (tables_[i].find(name) != nullptr) return i;
    }
    for (const Attachment& apply : select_.attachments) {
      if (!apply.applied) continue;
      for (const std::string_view own :
           {apply.source.alias->text.c_str(), "ArrayIndex", "ArrayValue", "PropertyName", "PropertyValue"}) {
        if (same_name(name, own)) return tables_.size();
      }
    }
    for (size_t i = 0; i < tables_.size(); ++i) {
      if (has_column(tables_[i].sources.front().shape, name)) return i;
    }
    return std::nullopt;
  }

  const Select& select_;
  std::span<const Scope> tables_;
};

Calls analytics_after_from(const Select& select) {
  Calls calls;
  for (const NamedExpression& item : select.items) find_analytics(item.value.get(), calls);
  find_analytics(select.filter.get(), calls);
  for (const ExpressionPtr& key : select.group_by) find_analytics(key.get(), calls);
  find_analytics(select.having.get(), calls);
  for (const OrderItem& key : select.ordering.keys) find_analytics(key.value.get(), calls);
  return calls;
}

// For each table, and lastly for the joined rows.
std::vector<Calls> place_analytics(const Select& select, std::span<const Scope> tables) {
  Calls calls = select.match ? Calls() : analytics_after_from(select);
  for (const Attachment& attachment : select.attachments) {
    find_analytics(attachment.condition.get(), calls);
    find_analytics(attachment.applied.get(), calls);
  }
  const AnalyticPlacer placer(select, tables);
  std::vector<Calls> placed(tables.size() + 1);
  for (const Expression* call : calls) placed[placer.place(*call)].push_back(call);
  return placed;
}

}  // namespace

Scope bind_from(Context& context, const Select& select, std::span<const Relation> tables) {
  std::vector<Scope> scopes = {open_table(context, select.from, tables.front())};
  for (const Attachment& join : select.attachments) {
    if (!join.applied) scopes.push_back(open_table(context, join.source, tables[scopes.size()]));
  }
  const std::vector<Calls> analytics = place_analytics(select, scopes);
  for (size_t i = 0; i < scopes.size(); ++i) add_analytics(context, scopes[i], analytics[i]);

  auto next = scopes.begin();
  Scope scope = std::move(*next++);
  for (const Attachment& attachment : select.attachments) {
    if (attachment.applied) {
      add_apply(context, scope, attachment);
    } else {
      add_join(context, scope, std::move(*next++), attachment);
    }
  }
  add_analytics(context, scope, analytics.back());
  if (!select.match) return scope;
  scope = add_match(context, scope, *select.match);
  add_analytics(context, scope, analytics_after_from(select));
  return scope;
}

}  // namespace penstock::sql
