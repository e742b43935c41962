#include "plan/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace penstock {
namespace {

ColumnId add_scan_field(Plan& plan, Scan& scan, const FieldRequest& request) {
  for (Scan::Field& field : scan.fields) {
    FieldRequest& known = field.request;
    if (known.attribute != request.attribute || !same_name(known.name, request.name)) continue;
    if (known.may_be_missing) known.where = request.where;
    known.may_be_missing &= request.may_be_missing;
    known.may_repeat &= request.may_repeat;
    known.must_be_in_header |= request.must_be_in_header;
    return field.column;
  }
  return scan.fields.emplace_back(plan.add_column(request.name), request).column;
}

std::vector<std::vector<Alias>*> alias_lists(Operation& operation) {
  if (auto* join = std::get_if<StreamJoin>(&operation)) return {&join->left, &join->right};
  if (auto* join = std::get_if<ReferenceJoin>(&operation)) return {&join->table};
  return {};
}

// The column of the entry that carries `from`, which is added if there is none.
template <class Entry, class From>
ColumnId carry(Plan& plan, std::vector<Entry>& entries, const From& from, const std::string& name) {
  const auto known = std::ranges::find(entries, from, &Entry::from);
  return known != entries.end() ? known->column : entries.emplace_back(plan.add_column(name), from).column;
}

// Remembers its answers, since steps that read one another twice would otherwise be walked exponentially often.
class FieldPuller {
 public:
  FieldPuller(Plan& plan, const FieldRequest& request) : plan_(plan), request_(request) {}

  std::optional<ColumnId> pull(ColumnId star) {
    if (const auto known = pulled_.find(star); known != pulled_.end()) return known->second;
    return pulled_[star] = search(star);
  }

 private:
  std::optional<ColumnId> search(ColumnId star) {
    for (Node& node : plan_.nodes) {
      if (auto* scan = std::get_if<Scan>(&node.operation); scan != nullptr && scan->row == star) {
        return add_scan_field(plan_, *scan, request_);
      }
      for (std::vector<Alias>* aliases : alias_lists(node.operation)) {
        const auto alias = std::ranges::find(*aliases, star, &Alias::column);
        if (alias == aliases->end()) continue;
        const std::optional<ColumnId> from = pull(alias->from);
        return from ? std::optional(carry(plan_, *aliases, *from, request_.name)) : std::nullopt;
      }
      if (auto* merge = std::get_if<Union>(&node.operation)) {
        const auto merged = std::ranges::find(merge->columns, star, &Union::Merged::column);
        if (merged != merge->columns.end()) return through_union(*merge, merged->from);
      }
    }
    return std::nullopt;
  }

  std::optional<ColumnId> through_union(Union& merge, std::vector<ColumnId> stars) {
    for (ColumnId& branch : stars) {
      const std::optional<ColumnId> field = pull(branch);
      if (!field) return std::nullopt;
      branch = *field;
    }
    return carry(plan_, merge.columns, stars, request_.name);
  }

  Plan& plan_;
  const FieldRequest& request_;
  std::map<ColumnId, std::optional<ColumnId>> pulled_;
};

// The call of $prefixed that defines the column, if one does.
const Expr* prefixing_of(const Plan& plan, ColumnId star) {
  for (const Node& node : plan.nodes) {
    if (node.as<Project>() == nullptr) continue;
    for (const auto& [id, formula] : node.as<Project>()->definitions) {
      if (id == star)
        return formula.expr->function && formula.expr->function->name == "$prefixed" ? formula.expr.get() : nullptr;
    }
  }
  return nullptr;
}

// Null if the star cannot have the field.
ExprPtr resolve_in_star(Plan& plan, const RowPart& star, const FieldRequest& request) {
  if (request.attribute) {
    const std::optional<ColumnId> pulled = plan.pull_field(star.column, request);
    return pulled ? column(*pulled) : nullptr;
  }
  for (const FieldEdit& edit : star.edits) {
    if (same_name(edit.name, request.name)) return edit.replacement ? column(*edit.replacement) : nullptr;
  }
  if (const std::optional<ColumnId> pulled = plan.pull_field(star.column, request)) return column(*pulled);
  // Looking behind a prefix saves building the renamed row.
  if (const Expr* prefixing = prefixing_of(plan, star.column)) {
    const std::string_view prefix = prefixing->arguments[1]->constant.get().bytes();
    if (!same_name(request.name.substr(0, prefix.size()), prefix)) return nullptr;
    FieldRequest unprefixed = request;
    unprefixed.name.erase(0, prefix.size());
    ExprPtr value = resolve_field(plan, prefixing->arguments[0]->shape, unprefixed);
    if (!value || value->kind == Expr::Kind::column) return value;
  }
  return call("$field", {whole_row({{.column = star.column}}), text_constant(request.name)});
}

}  // namespace

StageId Plan::start_stage(std::string name) {
  stages.push_back({.name = std::move(name)});
  return static_cast<StageId>(stages.size() - 1);
}

NodeId Plan::add(Operation operation, std::vector<NodeId> inputs) {
  nodes.push_back({std::move(operation), std::move(inputs), static_cast<StageId>(stages.size() - 1)});
  return static_cast<NodeId>(nodes.size() - 1);
}

ColumnId Plan::add_column(std::string name) {
  column_names.push_back(std::move(name));
  return static_cast<ColumnId>(column_names.size() - 1);
}

ColumnId Plan::add_helper_column(std::string name) { return *helper_columns.insert(add_column(std::move(name))).first; }

std::optional<ColumnId> Plan::pull_field(ColumnId star, const FieldRequest& request) {
  return FieldPuller(*this, request).pull(star);
}

Relation add_scan(Plan& plan, size_t input, const std::string& name, bool is_reference) {
  const ColumnId row = plan.add_column(name + ".*");
  return {plan.add(Scan{.input = input, .row = row}, {}), {{.column = row}}, is_reference};
}

ExprPtr resolve_field(Plan& plan, const RowShape& shape, const FieldRequest& request) {
  const auto named = std::ranges::find_if(shape, [&](const RowPart& part) {
    return !part.is_star() && !request.attribute && same_name(*part.name, request.name);
  });
  // With several places to look in, none of them need have it.
  FieldRequest in_star = request;
  if (named != shape.end() || std::ranges::count_if(shape, &RowPart::is_star) > 1) {
    in_star.may_be_missing = true;
    in_star.must_be_in_header = false;
  }
  ExprPtr value = named == shape.end() ? nullptr : column(named->column);
  for (auto part = std::make_reverse_iterator(named); part != shape.rend(); ++part) {
    ExprPtr earlier = part->is_star() ? resolve_in_star(plan, *part, in_star) : nullptr;
    if (!earlier) continue;
    value = value && !same_expr(*value, *earlier) ? call("$first_present", {earlier, value}) : earlier;
  }
  return value;
}

ExprPtr resolve_field_or_warn(Plan& plan, const RowShape& shape, const FieldRequest& request) {
  if (ExprPtr value = resolve_field(plan, shape, request)) return value;
  plan.warnings.push_back({fmt::format("No row has a field '{}' here, so it is NULL", request.name), request.where,
                           suggest_nearest(request.name, known_names(shape))});
  return constant(Value());
}

std::vector<std::string> known_names(const RowShape& shape) {
  std::vector<std::string> names;
  for (const RowPart& part : shape) {
    if (part.name) names.push_back(*part.name);
  }
  return names;
}

ColumnId define_column(Plan& plan, Project& project, std::string name, Formula formula) {
  if (formula.expr->kind == Expr::Kind::column) return formula.expr->column;
  return project.definitions.emplace_back(plan.add_column(std::move(name)), std::move(formula)).column;
}

}  // namespace penstock
