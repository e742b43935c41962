#include "lang/sql/scope.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "expr/evaluator.h"
#include "lang/sql/intrinsics.h"

namespace penstock::sql {
namespace {

ExprPtr resolve_name(Context& context, const RowShape& shape, const Name& name) {
  context.note_field(name);
  FieldRequest request{.name = name.text, .where = name.where};
  if (has_column(shape, name.text)) return resolve_field(context.plan, shape, request);

  // These two facts about a file also serve as fields.
  const bool is_metadata = same_name(name.text, "BlobName") || same_name(name.text, "BlobLastModifiedUtcTime");
  const ExprPtr metadata = is_metadata ? resolve_metadata(context, shape, text_constant(name.text)) : nullptr;
  request.may_be_missing = metadata != nullptr;
  ExprPtr value = resolve_field_or_warn(context.plan, shape, request);
  if (metadata) value = call("$first_present", {value, metadata});
  return context.is_typed_text(*value) ? value : as_read_at(context.options.compatibility, value);
}

// NULL in a row that an outer join found no match for.
ExprPtr whole_event(Context& context, const Source& source) {
  ExprPtr event = resolve_path(context, source.shape, {});
  const auto star = std::ranges::find_if(source.shape, &RowPart::is_star);
  const ExprPtr witness = source.time || star == source.shape.end() ? source.time : column(star->column);
  if (!source.may_be_unmatched || !witness) return event;
  return choice({call("$is_null", {witness}), constant(Value()), event});
}

}  // namespace

Scope Scope::of(const Relation& rows, std::string name) {
  return {rows.node, {{std::move(name), rows.shape, rows.is_reference ? nullptr : event_time()}}, rows.is_reference};
}

const Source* Scope::find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      sources, [&](const Source& source) { return !name.empty() && same_name(source.name, name); });
  return found == sources.end() ? nullptr : &*found;
}

const Source* Scope::find(const Expression& expression) const {
  return expression.is_single_name() ? find(expression.name()) : nullptr;
}

RowShape Scope::shape() const {
  RowShape all;
  for (const Source& source : sources) all.append_range(source.shape);
  return all;
}

std::vector<std::string> Scope::names() const {
  std::vector<std::string> all;
  for (const Source& source : sources) {
    if (!source.name.empty()) all.push_back(source.name);
  }
  return all;
}

bool has_column(const RowShape& shape, std::string_view name) {
  return std::ranges::any_of(shape, [&](const RowPart& part) { return part.name && same_name(*part.name, name); });
}

ExprPtr resolve_path(Context& context, const Scope& scope, std::span<const Name> path) {
  const Name& first = path.front();
  std::vector<std::string> owners;
  for (const Source& source : scope.sources) {
    if (has_column(source.shape, first.text)) owners.push_back(source.name + "." + first.text);
  }
  // Alone, a name that is both a source's and a column's is the column.
  if (const Source* source = scope.find(first.text); source != nullptr && (path.size() > 1 || owners.empty())) {
    return path.size() == 1 ? whole_event(context, *source) : resolve_path(context, source->shape, path.subspan(1));
  }
  if (owners.size() > 1) {
    refuse(first.where, fmt::format("More than one source has a column '{}'", first.text),
           fmt::format("Write {}.", join(owners, " or ")));
  }
  if (scope.sources.size() == 1) return resolve_path(context, scope.sources.front().shape, path);
  return resolve_path(context, scope.shape(), path);
}

ExprPtr resolve_path(Context& context, const RowShape& shape, std::span<const Name> path) {
  if (path.empty()) return as_read_at(context.options.compatibility, whole_row(shape));
  return follow_path(context, resolve_name(context, shape, path.front()), path.subspan(1));
}

ExprPtr follow_path(const Context& context, ExprPtr record, std::span<const Name> path) {
  std::vector<Link> links;
  for (const Name& name : path) links.push_back({"$field", text_constant(name.text)});
  return chain(std::move(record), links, context.plan.limits);
}

ExprPtr resolve_metadata(Context& context, const RowShape& shape, ExprPtr property) {
  static constexpr auto attributes =
      std::to_array<std::pair<Attribute, const char*>>({{Attribute::source_name, "source_name"},
                                                        {Attribute::source_time, "source_time"},
                                                        {Attribute::offset, "offset"},
                                                        {Attribute::partition, "partition"},
                                                        {Attribute::key, "key"},
                                                        {Attribute::headers, "headers"},
                                                        {Attribute::place, "place"}});
  std::vector<ExprPtr> arguments = {std::move(property)};
  for (const auto& [attribute, name] : attributes) {
    arguments.push_back(
        resolve_field(context.plan, shape, {.name = name, .attribute = attribute, .may_be_missing = true}));
    if (!arguments.back()) return nullptr;
  }
  return checked_call(builtin_functions().find("$metadata"), std::move(arguments), context.plan.limits);
}

std::vector<Formula> within_partitions(const Context& context, const Scope& scope, std::vector<Formula> keys) {
  for (const ColumnId id : scope.partition) {
    const ExprPtr key = column(id);
    if (std::ranges::any_of(keys, [&](const Formula& known) { return same_expr(*known.expr, *key); })) continue;
    keys.push_back({key, context.plan.column_names[id]});
  }
  return keys;
}

}  // namespace penstock::sql
