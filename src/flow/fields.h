#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "flow/field_types.h"
#include "flow/lowering.h"

// Reading and changing a stage's fields by path.
namespace penstock::flow {

// The value at a path in rows of this shape. NULL, with a warning, if no row can have it.
Formula read_field(Lowering& stage, const RowShape& shape, const FieldPath& path);
inline Formula read_field(Lowering& stage, const FieldPath& path) { return read_field(stage, stage.rows.shape, path); }
std::vector<Formula> read_fields(Lowering& stage, const std::vector<FieldPath>& paths);

// The authoring error of a step that would give two of its columns this name.
Error name_clash(const Text& name, std::string hint = "Rename one.");

struct Renaming {
  FieldPath field;
  std::string name;
};

// Changes the fields of a stage's rows at once, and adds the nodes that compute them when it finishes.
class FieldEditor {
 public:
  explicit FieldEditor(Lowering& stage) : stage_(stage) {}

  // A column for the value, which is no field yet.
  ColumnId define(std::string name, Formula value);
  // Rejects the rows for which the column fails, even if nothing reads it.
  void require(ColumnId value);

  // Overwrites a field in its place, or appends it.
  void set(const std::vector<std::string>& path, ColumnId value);
  void remove(const std::vector<std::string>& path);
  // The same, but the path also leads through each element of an array, which reading it does not.
  void remove_elementwise(const std::vector<std::string>& path);
  // Converts each field, rejecting the rows in which one does not fit.
  void retype(const std::vector<Named<Declaration>>& fields, ExprPtr (Declaration::*convert)(ExprPtr) const);
  // Gives each field a new name within its record. All change at once, so that two can swap names.
  void rename(std::vector<Renaming> renamings);
  // Drops all other fields, and puts these in this order.
  void keep_only(const std::vector<FieldPath>& paths);

  void finish();

 private:
  // A column for `function` of the path's outermost field and `arguments`.
  ColumnId edit_within(const std::vector<std::string>& path, const FunctionPtr& function,
                       std::vector<ExprPtr> arguments);
  // Replaces that field by `function` of it, in the rows that have it.
  void reshape_within(const std::vector<std::string>& path, const FunctionPtr& function);
  void rename_outermost(std::span<const Renaming> renamings);
  void rename_nested(std::span<const Renaming> renamings);

  Lowering& stage_;
  Project project_;
  Check check_;
};

// What an input or output says of one field. Without a `new_type` it is not converted.
struct DeclaredField : Declaration {
  std::optional<FieldType> new_type;
  std::optional<Text> rename;
  bool remove = false;

  static Options<DeclaredField> options();
};

// What inputs and outputs say of their fields.
struct DeclaredFields {
  enum class Others : uint8_t { keep, drop };

  std::vector<Named<DeclaredField>> fields;
  Others other_fields{};

  template <class Stage>
  static Options<Stage> add_field_options(Options<Stage> options, std::string_view description) {
    return options.add("fields", &DeclaredFields::fields, description)
        .add("other_fields", &DeclaredFields::other_fields, "What becomes of the fields that are not declared.")
        .by_default("keep");
  }
  void apply_fields(Lowering& stage, ExprPtr (Declaration::*convert)(ExprPtr) const) const;
};

template <>
inline constexpr Choices<DeclaredFields::Others> choices<DeclaredFields::Others> = {
    {"keep", DeclaredFields::Others::keep}, {"drop", DeclaredFields::Others::drop}};

}  // namespace penstock::flow
