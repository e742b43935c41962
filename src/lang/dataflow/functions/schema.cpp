#include <algorithm>

#include "base/text.h"
#include "data/compare.h"
#include "data/nested.h"
#include "expr/define.h"
#include "expr/paths.h"
#include "lang/dataflow/binder.h"
#include "lang/dataflow/lineage.h"

namespace penstock::dataflow {
namespace {

using Text = std::string_view;

// The fields of the stream that the call's argument at `index` names, or all of them.
RowShape shape_for(Binder& binder, const Syntax& call, size_t index) {
  const std::string stream = index < call.parts.size() ? binder.constant_text(call.parts[index]) : "";
  return fields_from_stream(binder.plan(), binder.rows(), stream);
}

// Absent in a row that lacks it. A name that is known now spares decoding the other fields.
ExprPtr field_named(Binder& binder, const RowShape& shape, const ExprPtr& name) {
  const Value known = name->constant.get();
  if (!known.is_textual()) return binder.apply("$field", {whole_row(shape), name});
  const ExprPtr found = resolve_field(binder.plan(), shape,
                                      {.name = std::string(known.bytes()), .may_be_missing = true, .may_repeat = true});
  return found ? found : constant(Value::absent());
}

ExprPtr by_name(Binder& binder, const Syntax& call) {
  return field_named(binder, shape_for(binder, call, 1), binder.bind(call.parts[0]));
}

// A function of the row as a record, and of the call's first argument.
Form on_row(const char* function) {
  return [function](Binder& binder, const Syntax& call) {
    return binder.apply(function, {whole_row(shape_for(binder, call, 1)), binder.bind(call.parts[0])});
  };
}

Form is_present(Form form) {
  return [form = std::move(form)](Binder& binder, const Syntax& call) {
    return binder.apply("$present", {form(binder, call)});
  };
}

constexpr auto values_named = [](Value row, Value names, Workspace& out) {
  if (names.type() != Type::array) return not_an_array();
  for (const Value name : elements_of(names)) {
    const Value found = name.is_textual() ? field_of(row, name.bytes()) : Value::absent();
    if (found.is_absent()) return Value();
    out.add(found);
  }
  return out.array();
};

constexpr auto all_values = [](Value row, Workspace& out) {
  for (const Field& field : fields_of(row)) out.add(field.value);
  return out.array();
};

// But for those in `left_out`.
constexpr auto all_names = [](Value row, Rest left_out, Workspace& out) {
  for (const Field& field : fields_of(row)) {
    const auto is_it = [&](Value name) { return same_name(name.bytes(), field.name); };
    if (std::ranges::none_of(left_out, is_it)) out.add(Value::text(field.name));
  }
  return out.array();
};

ExprPtr column_names(Binder& binder, const Syntax& call) {
  const RowShape shape = shape_for(binder, call, 0);
  std::vector<ExprPtr> arguments = {whole_row(shape)};
  if (call.parts.size() == 2 && binder.bind(call.parts[1])->constant.get().is_true()) {
    for (const std::string& name : known_names(shape)) arguments.push_back(text_constant(name));
  }
  return binder.apply("$names", std::move(arguments));
}

constexpr auto is_of_family = [](Text type, Text family) {
  const auto among = [&](std::initializer_list<Text> types) { return std::ranges::contains(types, type); };
  const bool integral = among({"byte", "short", "integer", "long"});
  const bool fractional = among({"float", "double"}) || type.starts_with("decimal");
  if (family == "integral") return Value::boolean(integral);
  if (family == "fractional") return Value::boolean(fractional);
  if (family == "number") return Value::boolean(integral || fractional);
  if (family == "datetime") return Value::boolean(among({"date", "timestamp"}));
  return Value::boolean(family == type || family == "any" || (family == "complex" && among({"array", "struct"})));
};

ExprPtr unfold(Binder& binder, const Syntax& call) {
  const bool in_lambda =
      std::ranges::any_of(binder.variables(), [](const Variable& known) { return known.name.front() != ':'; });
  if (in_lambda || binder.grouping != nullptr) {
    throw Error::authoring("unfold cannot make rows here", {},
                           "Call it in a derive step, outside patterns and lambdas.");
  }
  Unnest unnest{.nested = formula_of(binder.bind(call.parts[0]), call.where), .outer = true};
  unnest.key = binder.plan().add_column("index");
  const ColumnId element = unnest.value = binder.plan().add_column("element");
  binder.add_node(std::move(unnest));
  return column(element);
}

constexpr auto random_fraction = [](Value number, std::optional<int64_t> seed) {
  const uint64_t bits = number.bits();
  const Text bytes(reinterpret_cast<const char*>(&bits), sizeof bits);
  return Value::real(static_cast<double>(hash_bytes(bytes, static_cast<uint64_t>(seed.value_or(0))) >> 11) * 0x1p-53);
};

void add_lookups(Library& library) {
  library.add(define({"$present"}, [](Nullable value) { return Value::boolean(!value.is_absent()); }));
  library.add(define({"$path"}, [](Value row, Text path) { return value_at_path(row, path); }));
  library.add(define({"$named"}, values_named));
  library.add(define({"$values"}, all_values));
  library.add(define({"$names"}, all_names));

  library.add(
      {"byName(name[, stream])", "The field of that name, or null. The name may be computed.", "byName('id')", "7"},
      {1, 2}, by_name);
  library.add({"byOrigin(name[, stream])", "The same as `byName`.", "byOrigin('id', 'rows')", "7"}, {1, 2}, by_name);
  library.add({"byNames(names[, stream])", "An array of those fields; null if any is missing.",
               "byNames(['name', 'id'])", R"(["Ann",7])"},
              {1, 2}, on_row("$named"));
  library.add({"byOrigins(names[, stream])", "The same as `byNames`.", "byOrigins(['id', 'age'])", "null"}, {1, 2},
              on_row("$named"));
  library.add({"byPosition(position)", "The field at a position, counting from 1.", "byPosition(2)", R"("Ann")"}, {1},
              [](Binder& binder, const Syntax& call) {
                return binder.apply(
                    "at", {binder.apply("$values", {whole_row(binder.rows().shape)}), binder.bind(call.parts[0])});
              });
  library.add({"byPath(path[, stream])", "The field at a dotted path.", "byPath('home.city')", R"("Oslo")"}, {1, 2},
              on_row("$path"));
  library.add(define({"byItem(parent, name)", "A field of a structure.", "byItem(home, 'city')", R"("Oslo")"},
                     [](Value parent, Text name) { return field_of(parent, name); }));
  library.add({"hasColumn(name[, stream])", "Whether the row has that field.", "hasColumn('age')", "false"}, {1, 2},
              is_present(by_name));
  library.add({"hasPath(path[, stream])", "Whether it has one at that path.", "hasPath('home.city')", "true"}, {1, 2},
              is_present(on_row("$path")));
  library.add({"columns([stream])", "An array of the row's values.", "columns()", R"([7,"Ann",{"city":"Oslo"}])"},
              {0, 1}, [](Binder& binder, const Syntax& call) {
                return binder.apply("$values", {whole_row(shape_for(binder, call, 0))});
              });
  library.add(
      {"columnNames([stream[, drifted]])", "An array of its names; with `true`, of those that no step has named.",
       "columnNames()", R"(["id","name","home"])"},
      {0, 2}, column_names);
  library.add(
      {"originColumns(stream)", "The same as `columnNames`.", "originColumns('rows')", R"(["id","name","home"])"}, {1},
      column_names);
  library.add(
      define({"typeMatch(type, family)",
              "Whether a type is of a family: `number`, `integral`, `fractional`, `datetime`, `complex` or `any`.",
              "typeMatch('long', 'number')", "true"},
             is_of_family));
}

// No step marks rows for a database, and a row that fails an assertion is rejected.
void add_marks(Library& library) {
  const auto add_fixed = [&](FunctionInfo info, Value value) {
    library.add(std::move(info), {0, 1}, [value](Binder&, const Syntax&) { return constant(value); });
  };
  add_fixed({"isInsert()", "True: every row is an insert.", "isInsert()", "true"}, Value::boolean(true));
  for (const std::string name : {"isUpdate()", "isUpsert()", "isDelete()", "isIgnore()"}) {
    add_fixed({name, "False, for the same reason.", name, "false"}, Value::boolean(false));
  }
  add_fixed({"isError()", "False: a row that fails is rejected, and goes no further.", "isError()", "false"},
            Value::boolean(false));
  add_fixed({"hasError([id])", "False, for the same reason.", "hasError('unique')", "false"}, Value::boolean(false));
  add_fixed({"assertErrorMessages()", "An empty map, for the same reason.", "assertErrorMessages()", "{}"},
            Value::of_bytes(Type::record, ""));
  add_fixed({"partitionId()", "0: results never depend on how work is shared out.", "partitionId()", "0"},
            Value::integer(0));
}

}  // namespace

void add_schema(Library& library) {
  library.start_family("Fields and rows");
  add_lookups(library);
  library.add(
      {"unfold(array)", "Makes a row for each element, or one with null if there are none.", "unfold([id])", "7"}, {1},
      unfold);
  library.add({"nextSequence()", "The row's number, from 1. Rows are counted in time order, unless they were sorted.",
               "nextSequence()", "1"},
              {0}, [](Binder& binder, const Syntax&) { return binder.row_number(); });
  library.add(define({"$random"}, random_fraction));
  library.add_rewrite({"random([seed])", "A number from 0 to below 1, fixed by the seed and the row's number.",
                       "between(random(1), 0, 1)", "true"},
                      {0, 1}, [](Binder& binder, std::vector<ExprPtr> arguments) {
                        arguments.insert(arguments.begin(), binder.row_number());
                        return binder.apply("$random", std::move(arguments));
                      });
  add_marks(library);
}

}  // namespace penstock::dataflow
