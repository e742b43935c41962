#include "lang/sql/select.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text.h"
#include "lang/sql/calls.h"
#include "lang/sql/grouping.h"
#include "lang/sql/ordering.h"

namespace penstock::sql {
namespace {

using Kind = Expression::Kind;

bool is_grouped(const Select& select) {
  bool grouped = !select.group_by.empty();
  const auto note = [&](const Expression& part) { grouped = grouped || is_aggregate(part); };
  for (const NamedExpression& item : select.items) walk(item.value.get(), note);
  for (const OrderItem& key : select.ordering.keys) walk(key.value.get(), note);
  walk(select.having.get(), note);
  return grouped;
}

std::string column_name(const NamedExpression& item, size_t position) {
  if (item.name) return item.name->text;
  switch (item.value->kind) {
    case Kind::path:
    case Kind::member: return item.value->name();
    case Kind::call:
    case Kind::user_call: return fold_name(item.value->name());
    case Kind::timestamp: return "timestamp";
    case Kind::window: return "window";
    default: return fmt::format("column{}", position);
  }
}

class SelectBinder {
 public:
  SelectBinder(Context& context, const Select& select, Scope from)
      : context_(context), select_(select), scope_(std::move(from)) {}

  Relation bind() {
    if (select_.filter) {
      scope_.node = context_.add(Filter{ExpressionBinder(context_, scope_).formula(*select_.filter)}, {scope_.node});
    }
    if (is_grouped(select_)) grouping_.emplace(context_, scope_, select_);
    for (size_t i = 0; i < select_.items.size(); ++i) add_item(select_.items[i], i + 1);
    const Formula having = select_.having
                               ? formula(*select_.having, [&](const Expression& part) { return field_or_item(part); })
                               : Formula();
    std::vector<SortKey> keys = is_distinct_over_stars() ? std::vector<SortKey>() : sort_keys();

    Relation rows{grouping_ ? grouping_->finish() : scope_.node, shape_, scope_.is_reference};
    if (having.expr) rows.node = context_.add(Filter{having}, {rows.node});
    rows.node = context_.add_project(project_, rows.node);
    if (select_.distinct) add_distinct(rows, keys);
    return add_ordering(context_, select_.ordering, std::move(keys), std::move(rows));
  }

 private:
  Formula formula(const Expression& expression, const Override& override = {}) {
    return grouping_ ? grouping_->formula(expression, override)
                     : ExpressionBinder(context_, scope_, override).formula(expression);
  }

  void add_item(const NamedExpression& item, size_t position) {
    if (item.value->kind == Kind::star) return add_star(*item.value);
    std::string name = column_name(item, position);
    if (context_.options.compatibility == Compatibility::level_1_0) name = fold_name(name);
    Formula value = formula(*item.value);
    if (!written_.emplace(fold_name(name), value.expr).second) {
      refuse(item.name ? item.name->where : item.value->where, fmt::format("Two columns are named '{}'", name),
             "Give one of them another name, with AS.");
    }
    if (taken_.insert(fold_name(name)).second)
      shape_.push_back({context_.define(project_, name, std::move(value)), name});
  }

  void add_star(const Expression& star) {
    const Expression* owner = star.operands.empty() ? nullptr : star.operands.front().get();
    const Source* source = owner != nullptr ? scope_.find(*owner) : nullptr;
    if (owner != nullptr && source == nullptr) {
      shape_.push_back({context_.define(project_, quote(star.where), formula(*owner))});
    } else {
      for (RowPart& part : source != nullptr ? RowShape(source->shape) : scope_.shape()) {
        if (part.name ? !taken_.insert(fold_name(*part.name)).second : std::ranges::contains(shape_, part)) continue;
        if (grouping_) part.column = grouping_->per_group(column(part.column), star.where)->column;
        shape_.push_back(std::move(part));
      }
    }
    const size_t most = context_.plan.limits.max_depth;
    if (std::cmp_greater(std::ranges::count_if(shape_, &RowPart::is_star), most)) {
      refuse(star.where, fmt::format("A row would be made of more than {} stars", most),
             "Name the columns, or raise the setting max_depth.");
    }
  }

  // The select item that a path starts with; null if it starts with anything else.
  ExprPtr item_named(const Expression& path) const {
    if (path.kind != Kind::path || (path.names.size() > 1 && scope_.find(path.names.front().text) != nullptr))
      return nullptr;
    const auto item = written_.find(fold_name(path.names.front().text));
    return item == written_.end() ? nullptr : item->second;
  }

  // A select item's name serves where no field has it.
  ExprPtr field_or_item(const Expression& part) {
    ExprPtr value = item_named(part);
    if (!value) return nullptr;
    const Name& name = part.names.front();
    const ExprPtr field =
        resolve_field(context_.plan, scope_.shape(), {.name = name.text, .where = name.where, .may_be_missing = true});
    if (field && (grouping_ ? grouping_->has_key_reading(*field)
                            : same_expr(*field, *value) || has_column(scope_.shape(), name.text))) {
      return nullptr;
    }
    if (field && !grouping_) value = call("$first_present", {field, value});
    return follow_path(context_, value, std::span(part.names).subspan(1));
  }

  // Alone, a select item's name comes before a field's. The keys read what the select list has computed.
  std::vector<SortKey> sort_keys() {
    return bind_sort_keys(select_.ordering, shape_, [&](const Expression& key) {
      Formula value = formula(key, [&](const Expression& part) {
        // Inside a larger key a field comes first, as in `-a AS a ... ORDER BY -a`.
        if (&part != &key) return field_or_item(part);
        const ExprPtr item = item_named(part);
        return item ? follow_path(context_, item, std::span(part.names).subspan(1)) : nullptr;
      });
      value.expr = reusing(value.expr, project_.definitions);
      return value;
    });
  }

  bool is_distinct_over_stars() const { return select_.distinct && std::ranges::any_of(shape_, &RowPart::is_star); }

  void add_distinct(Relation& rows, std::vector<SortKey>& keys) {
    context_.require_bounded(rows.node, rows.is_reference, *select_.distinct, "DISTINCT",
                             "GROUP BY the columns and a window instead, such as TumblingWindow(minute, 1).");
    const bool over_stars = is_distinct_over_stars();
    Aggregate distinct;
    if (over_stars) {
      rows.shape = {
          {distinct.keys.emplace_back(context_.plan.add_column("*"), Formula{whole_row(shape_), "*"}).column}};
    } else {
      for (RowPart& part : rows.shape) {
        part.column =
            distinct.keys.emplace_back(context_.add_column_like(part.column), Formula{column(part.column), *part.name})
                .column;
      }
    }
    for (size_t i = 0; i < keys.size(); ++i) keys[i].formula.expr = among_selected(keys[i].formula.expr, distinct, i);
    rows.node = context_.add(std::move(distinct), {rows.node});
    if (over_stars) keys = bind_sort_keys(context_, select_.ordering, rows, scope_.sources.front().name);
  }

  ExprPtr among_selected(const ExprPtr& key, const Aggregate& distinct, size_t index) const {
    ExprPtr value = reusing(key, distinct.keys);
    std::vector<ColumnId> read;
    collect_columns(*value, read);
    if (!std::ranges::all_of(
            read, [&](ColumnId id) { return std::ranges::contains(distinct.keys, id, &Definition::column); })) {
      refuse(select_.ordering.keys[index].value->where, "With DISTINCT, rows can be ordered only by what is selected",
             "Add it to the select list.");
    }
    return value;
  }

  Context& context_;
  const Select& select_;
  Scope scope_;
  std::optional<Grouping> grouping_;
  Project project_;
  RowShape shape_;
  std::set<std::string> taken_;             // The folded names in `shape_`.
  std::map<std::string, ExprPtr> written_;  // The items other than stars, by folded name.
};

}  // namespace

Relation bind_select(Context& context, const Select& select, Scope from) {
  return SelectBinder(context, select, std::move(from)).bind();
}

}  // namespace penstock::sql
