#include "flow/fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "expr/records.h"
#include "plan/shapes.h"

namespace penstock::flow {
namespace {

std::vector<std::string> inner_part(const std::vector<std::string>& path) { return {path.begin() + 1, path.end()}; }

}  // namespace

Formula read_field(Lowering& stage, const RowShape& shape, const FieldPath& path) {
  ExprPtr value = resolve_field_or_warn(stage.plan, shape, {.name = path.names.front(), .where = path.where});
  for (const std::string& name : inner_part(path.names))
    value = call("$field", {std::move(value), text_constant(name)});
  return {std::move(value), path.value};
}

std::vector<Formula> read_fields(Lowering& stage, const std::vector<FieldPath>& paths) {
  std::vector<Formula> values;
  values.reserve(paths.size());
  for (const FieldPath& path : paths) values.push_back(read_field(stage, path));
  return values;
}

Error name_clash(const Text& name, std::string hint) {
  return Error::authoring(fmt::format("Two columns would be called '{}'", name.value), name.where, std::move(hint));
}

ColumnId FieldEditor::define(std::string name, Formula value) {
  return define_column(stage_.plan, project_, std::move(name), std::move(value));
}

void FieldEditor::require(ColumnId value) {
  check_.formulas.push_back({column(value), stage_.plan.column_names[value]});
}

ColumnId FieldEditor::edit_within(const std::vector<std::string>& path, const FunctionPtr& function,
                                  std::vector<ExprPtr> arguments) {
  const std::string& outer = path.front();
  const ExprPtr record = resolve_field(stage_.plan, stage_.rows.shape, {.name = outer, .may_be_missing = true});
  arguments.insert(arguments.begin(), record ? record : constant(Value()));
  const ColumnId edited = define(outer, {call(function, std::move(arguments)), join(path, ".")});
  stage_.assembly.types[edited] = FieldType::record;
  return edited;
}

void FieldEditor::set(const std::vector<std::string>& path, ColumnId value) {
  if (path.size() > 1) value = edit_within(path, make_field_setter(inner_part(path)), {column(value)});
  set_field(stage_.rows.shape, path.front(), value);
}

void FieldEditor::remove(const std::vector<std::string>& path) {
  if (path.size() == 1) return remove_field(stage_.rows.shape, path.front());
  replace_field(stage_.rows.shape, path.front(), edit_within(path, make_field_remover(inner_part(path)), {}));
}

void FieldEditor::remove_elementwise(const std::vector<std::string>& path) {
  if (path.size() == 1) return remove(path);
  const RowPart* outer = find_named(stage_.rows.shape, path.front());
  const ColumnId edited = edit_within(path, make_elementwise_remover(inner_part(path)), {});
  stage_.assembly.types.erase(edited);  // It need not be a record.
  if (outer != nullptr) stage_.copy_type(*column(outer->column), edited);
  replace_field(stage_.rows.shape, path.front(), edited);
}

void FieldEditor::retype(const std::vector<Named<Declaration>>& fields,
                         ExprPtr (Declaration::*convert)(ExprPtr) const) {
  for (const auto& [name, declared] : fields) {
    const FieldPath path = FieldPath::parse(name);
    const ExprPtr converted = (declared.*convert)(read_field(stage_, path).expr);
    ColumnId value = define(path.names.back(), {converted, name.value + " as " + std::string(spelling(declared.type))});
    stage_.assembly.types[value] = declared.type;
    require(value);
    if (path.names.size() > 1)
      value = edit_within(path.names, make_field_replacer(inner_part(path.names)), {column(value)});
    set_field(stage_.rows.shape, path.names.front(), value);
  }
}

void FieldEditor::keep_only(const std::vector<FieldPath>& paths) {
  const RowShape all = std::exchange(stage_.rows.shape, {});
  for (const FieldPath& path : paths) set(path.names, define(path.names.back(), read_field(stage_, all, path)));
}

void FieldEditor::finish() {
  stage_.add(std::exchange(project_, {}));
  if (!check_.formulas.empty()) stage_.add(std::exchange(check_, {}));
}

void DeclaredFields::apply_fields(Lowering& stage, ExprPtr (Declaration::*convert)(ExprPtr) const) const {
  if (fields.empty()) {
    if (other_fields == Others::keep) return;
    throw Error::authoring("'other_fields: drop' needs 'fields'", {}, "'penstock infer PATH' proposes them.");
  }
  FieldEditor editor(stage);
  editor.retype(fields, convert);
  if (other_fields == Others::drop) {
    std::vector<FieldPath> paths;
    paths.reserve(fields.size());
    for (const auto& field : fields) paths.push_back(FieldPath::parse(field.name));
    editor.keep_only(paths);
  }
  editor.finish();
  for (const RowPart& part : stage.rows.shape) {
    if (part.is_star()) stage.assembly.declared_stars.insert(part.column);
  }
}

}  // namespace penstock::flow
