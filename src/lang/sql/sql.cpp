#include "lang/sql/sql.h"

#include <fmt/format.h>

#include <map>
#include <set>
#include <utility>

#include "base/text.h"
#include "lang/sql/analytics.h"
#include "lang/sql/expressions.h"
#include "lang/sql/from.h"
#include "lang/sql/inputs.h"
#include "lang/sql/intrinsics.h"
#include "lang/sql/ordering.h"
#include "lang/sql/parser.h"
#include "lang/sql/select.h"
#include "lang/sql/unions.h"

namespace penstock::sql {
namespace {

class ScriptBinder {
 public:
  ScriptBinder(const Script& script, const std::vector<NamedRelation>& sources, Context& context)
      : script_(script), context_(context), inputs_(context, sources) {}

  std::vector<NamedRelation> bind() {
    for (const TableDeclaration& table : script_.tables) inputs_.declare(table);
    for (const auto& [name, query] : script_.steps) {
      if (!steps_.emplace(fold_name(name.text), bind_query(query, nullptr)).second) {
        refuse(name.where, fmt::format("Two steps are named '{}'", name.text), "Rename one.");
      }
    }
    std::vector<NamedRelation> outputs;
    std::set<std::string> names;
    for (const Query& query : script_.queries) {
      std::optional<Name> into;
      const Relation rows = bind_query(query, &into);
      const Name name = into.value_or(Name{"output", query.where});
      if (!names.insert(fold_name(name.text)).second) {
        refuse(name.where, fmt::format("Two queries write to '{}'", name.text),
               "Give each its own output with INTO, or put UNION between them.");
      }
      outputs.push_back({name.text, located(query.where, [&] { return with_stars_as_read(rows); }), name.where});
    }
    return outputs;
  }

 private:
  // `into` receives the output that the query names; it is null where there can be none.
  Relation bind_query(const Query& query, std::optional<Name>* into) {
    return located(query.where,
                   [&] { return query.select ? bind_one(*query.select, into) : bind_branches(query, into); });
  }

  Relation bind_branches(const Query& query, std::optional<Name>* into) {
    std::vector<Relation> branches;
    branches.reserve(query.branches.size());
    for (const Query& branch : query.branches) branches.push_back(bind_query(branch, into));
    const Relation rows = branches.size() == 1 ? branches.front() : add_union(context_, query, std::move(branches));
    return add_ordering(context_, query.ordering, bind_sort_keys(context_, query.ordering, rows, ""), rows);
  }

  Relation bind_one(const Select& select, std::optional<Name>* into) {
    if (select.into) note_output(*select.into, into);
    std::vector<Relation> tables = {read(select.from)};
    for (const Attachment& join : select.attachments) {
      if (!join.applied) tables.push_back(read(join.source));
    }
    return bind_select(context_, select, bind_from(context_, select, tables));
  }

  static void note_output(const Name& output, std::optional<Name>* into) {
    if (into == nullptr) {
      refuse(output.where, "A step or subquery cannot write to an output",
             "Move INTO to a SELECT that follows the steps.");
    }
    if (*into && !same_name((*into)->text, output.text)) {
      refuse(output.where, "A UNION writes to one output", "Keep only the INTO of its first SELECT.");
    }
    *into = output;
  }

  Relation read(const TableSource& table) {
    if (table.subquery) return inputs_.read_step(table, bind_query(*table.subquery, nullptr));
    if (const auto step = steps_.find(fold_name(table.name.text)); step != steps_.end()) {
      return inputs_.read_step(table, step->second);
    }
    if (std::optional<Relation> rows = inputs_.read(table)) return *std::move(rows);
    refuse_unknown(table.name);
  }

  [[noreturn]] void refuse_unknown(const Name& name) const {
    std::vector<std::string> names = inputs_.names();
    for (const Step& step : script_.steps) {
      if (same_name(step.name.text, name.text)) {
        refuse(name.where, fmt::format("The step '{}' is not defined yet", name.text),
               "A step can read only the steps before it.");
      }
      names.push_back(step.name.text);
    }
    refuse(name.where, fmt::format("There is no input or step named '{}'", name.text),
           names.empty() ? "No input was given." : suggest(name.text, names));
  }

  // Older levels read values differently. Named fields were converted where they were read; a star's are here.
  Relation with_stars_as_read(Relation rows) {
    const Compatibility level = context_.options.compatibility;
    Project project;
    for (RowPart& part : rows.shape) {
      if (!part.is_star() || level == Compatibility::level_1_2) continue;
      part = {context_.define(project, "*", {as_read_at(level, whole_row({part})), "*"})};
    }
    rows.node = context_.add_project(std::move(project), rows.node);
    return rows;
  }

  const Script& script_;
  Context& context_;
  Inputs inputs_;
  std::map<std::string, Relation> steps_;  // By folded name.
};

Formula bind_alone(const Expression& expression, Relation& rows, const Options& options, Plan& plan) {
  Context context(plan, options);
  Scope scope = Scope::of(rows, "");
  std::vector<const Expression*> calls;
  find_analytics(&expression, calls);
  add_analytics(context, scope, calls);
  rows.node = scope.node;
  return ExpressionBinder(context, scope).formula(expression);
}

}  // namespace

std::vector<NamedRelation> bind_script(const Location& script, const std::vector<NamedRelation>& sources,
                                       const Options& options, Plan& plan) {
  Context context(plan, options);
  return ScriptBinder(parse_script(script, options.compatibility, plan.limits), sources, context).bind();
}

Formula bind_expression(const Location& text, Relation& rows, const Options& options, Plan& plan) {
  return bind_alone(*parse_expression(text, options.compatibility, plan.limits), rows, options, plan);
}

SortKey bind_sort_key(const Location& text, Relation& rows, const Options& options, Plan& plan) {
  const OrderItem key = parse_order_item(text, options.compatibility, plan.limits);
  return {bind_alone(*key.value, rows, options, plan), key.descending};
}

}  // namespace penstock::sql
