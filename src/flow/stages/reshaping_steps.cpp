// The steps that change a row's fields, or make several rows of one.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "expr/parsers.h"
#include "expr/records.h"
#include "flow/conditions.h"
#include "flow/fields.h"
#include "flow/stages/stages.h"
#include "plan/shapes.h"

namespace penstock::flow {
namespace {

enum class Syntax : uint8_t { json, syslog, regex };

}  // namespace

template <>
inline constexpr Choices<Syntax> choices<Syntax> = {
    {"json", Syntax::json}, {"syslog", Syntax::syslog}, {"regex", Syntax::regex}};

namespace {

// Throws if setting these fields in turn would overwrite one of them.
void require_separate(const std::vector<FieldPath>& targets) {
  for (auto later = targets.begin(); later != targets.end(); ++later) {
    const auto is_overwritten = [&](const FieldPath& earlier) {
      return std::ranges::mismatch(later->names, earlier.names, same_name).in1 == later->names.end();
    };
    if (std::any_of(targets.begin(), later, is_overwritten)) throw name_clash(*later);
  }
}

struct AddedField {
  std::optional<FieldPath> field;
  std::optional<Text> value;

  static Options<AddedField> options() {
    return Options<AddedField>()
        .add("field", &AddedField::field, "The field that it is a copy of.")
        .shorthand()
        .add("value", &AddedField::value, "Or its value in every row.");
  }
};

struct ManageFieldsStep {
  std::vector<Named<AddedField>> add;
  std::vector<Named<FieldPath>> rename;
  std::vector<FieldPath> remove;
  std::vector<Named<Declaration>> retype;
  std::vector<FieldPath> keep;

  static StageInfo info() {
    return {.name = "manage_fields",
            .description =
                "Adds, renames, removes, converts and chooses fields, in that order. Every name may be a nested path. "
                "`add` and `rename` read the row as it came.",
            .example = "{rename: {CarModel.Make: make}, remove: [Tag], retype: {TollAmount: decimal}}",
            .title = "Manage fields",
            .group = groups::schema};
  }
  static Options<ManageFieldsStep> options() {
    return Options<ManageFieldsStep>()
        .add("add", &ManageFieldsStep::add, "New fields.")
        .add("rename", &ManageFieldsStep::rename,
             "Each old name and its new one. Unless all the fields are known, it moves to the end.")
        .add("remove", &ManageFieldsStep::remove,
             "Fields to drop. A nested path leads through each element of an array.")
        .add("retype", &ManageFieldsStep::retype, "Fields to convert. A row in which one does not fit is rejected.")
        .add("keep", &ManageFieldsStep::keep, "Drops all but these, and puts them in this order.");
  }

  void lower(Lowering& stage) const {
    require_separate(targets());
    FieldEditor editor(stage);
    const RowShape before = stage.rows.shape;
    for (const auto& [name, added] : add) {
      if (added.field.has_value() == added.value.has_value())
        throw Error::authoring("Give either a 'field' or a 'value'", name.where);
      const Formula value =
          added.field ? read_field(stage, before, *added.field) : Formula{literal(*added.value), name.value};
      editor.set(FieldPath::parse(name).names, editor.define(name.value, value));
    }
    rename_all(stage, editor, before);
    for (const FieldPath& field : remove) {
      read_field(stage, field);  // Warns of a name that no row can have.
      editor.remove_elementwise(field.names);
    }
    editor.retype(retype, &Declaration::read);
    if (!keep.empty()) editor.keep_only(keep);
    editor.finish();
  }

  std::vector<FieldPath> targets() const {
    std::vector<FieldPath> paths;
    paths.reserve(add.size() + rename.size());
    for (const auto& added : add) paths.push_back(FieldPath::parse(added.name));
    for (const auto& renamed : rename) paths.push_back(renamed.value);
    return paths;
  }

  // All at once, so that two fields can swap names.
  void rename_all(Lowering& stage, FieldEditor& editor, const RowShape& before) const {
    RowShape& shape = stage.rows.shape;
    const bool is_closed = std::ranges::none_of(shape, &RowPart::is_star);
    std::vector<ColumnId> values;
    for (const auto& [old_name, new_name] : rename) {
      const FieldPath old_path = FieldPath::parse(old_name);
      values.push_back(editor.define(new_name.value, read_field(stage, before, old_path)));
      RowPart* part = find_named(shape, old_path.names.front());
      if (is_closed && part != nullptr && old_path.names.size() == 1 && new_name.names.size() == 1) {
        // A name that no field has holds the place meanwhile.
        part->name = place_holder(values.size());
      } else {
        editor.remove(old_path.names);
      }
    }
    for (size_t i = 0; i < rename.size(); ++i) {
      const std::vector<std::string>& path = rename[i].value.names;
      if (find_named(shape, place_holder(i + 1)) != nullptr) {
        editor.remove(path);
        find_named(shape, place_holder(i + 1))->name = path.front();
      }
      editor.set(path, values[i]);
    }
  }

  static std::string place_holder(size_t number) { return fmt::format("\xFF{}", number); }
};

// Gives a row for each element of the array, in a new column.
Unnest unnest(Lowering& stage, Formula nested, Type type, bool outer) {
  Unnest node{std::move(nested), type, outer, stage.plan.add_column("key"), stage.plan.add_column("value")};
  stage.add(node);
  return node;
}

struct ExpandStep {
  FieldPath field;
  std::optional<FieldPath> as;
  std::optional<FieldPath> index;
  bool keep_empty = false;

  static StageInfo info() {
    return {.name = "expand",
            .description = "Gives a row for each element of an array.",
            .example = "{field: AxleLoads, as: load, index: axle}",
            .title = "Expand array",
            .group = groups::rows};
  }
  static Options<ExpandStep> options() {
    return Options<ExpandStep>()
        .add("field", &ExpandStep::field, "The array. A row in which it is something else is rejected.")
        .required()
        .add("as", &ExpandStep::as, "The field that holds the element. By default it takes the array's place.")
        .add("index", &ExpandStep::index, "A field for the element's index, from 0.")
        .add("keep_empty", &ExpandStep::keep_empty, "Keeps a row whose array is empty or NULL, once.")
        .by_default("false");
  }

  void lower(Lowering& stage) const {
    if (index) require_separate({as.value_or(field), *index});
    const Unnest element = unnest(stage, read_field(stage, field), Type::array, keep_empty);
    stage.assembly.types[element.key] = FieldType::integer;
    FieldEditor editor(stage);
    if (as) editor.remove(field.names);
    editor.set(as.value_or(field).names, element.value);
    if (index) editor.set(index->names, element.key);
    editor.finish();
  }
};

struct FlattenStep {
  std::vector<FieldPath> unroll;
  Text separator;

  static StageInfo info() {
    return {.name = "flatten",
            .description = "Replaces each nested record by its fields, so that `car.make` becomes `car_make`.",
            .example = "{unroll: [items]}",
            .title = "Flatten",
            .group = groups::schema};
  }
  static Options<FlattenStep> options() {
    return Options<FlattenStep>()
        .add("unroll", &FlattenStep::unroll, "Arrays to expand first, in turn. An empty one gives a row with NULL.")
        .add("separator", &FlattenStep::separator, "Joins the names.")
        .by_default("_");
  }

  void lower(Lowering& stage) const {
    for (const FieldPath& array : unroll) ExpandStep{.field = array, .keep_empty = true}.lower(stage);
    FieldEditor editor(stage);
    const ExprPtr flat = call(flatten_function(), {whole_row(stage.rows.shape), text_constant(separator.value)});
    stage.rows.shape = {{editor.define("*", {flat, "the flat row"})}};
    editor.finish();
  }
};

struct UnpivotStep {
  std::vector<Text> keep;
  std::vector<Text> fields;
  Text name;
  Text value;
  bool keep_nulls = true;

  static StageInfo info() {
    return {.name = "unpivot",
            .description = "Turns fields into rows, each with a field's name and its value.",
            .example = "{keep: [brand], name: quarter, value: sales}",
            .title = "Unpivot",
            .group = groups::schema};
  }
  static Options<UnpivotStep> options() {
    return Options<UnpivotStep>()
        .add("keep", &UnpivotStep::keep, "The fields that each new row repeats. All others become rows.")
        .add("fields", &UnpivotStep::fields, "Or the fields that become rows. All others are repeated.")
        .add("name", &UnpivotStep::name, "The field that holds the name.")
        .by_default("name")
        .add("value", &UnpivotStep::value, "The field that holds the value.")
        .by_default("value")
        .add("keep_nulls", &UnpivotStep::keep_nulls, "Whether a NULL gives a row.")
        .by_default("true");
  }

  void lower(Lowering& stage) const {
    if (!keep.empty() && !fields.empty())
      throw Error::authoring("Give either 'keep' or 'fields'", fields.front().where);
    if (same_name(name.value, value.value)) throw name_clash(value, "Give 'name' and 'value' different names.");
    FieldEditor editor(stage);
    RowShape listed;
    RowShape others = stage.rows.shape;
    for (const Text& field : fields.empty() ? keep : fields) {
      listed.push_back({editor.define(field.value, read_field(stage, {field, {field.value}})), field.value});
      remove_field(others, field.value);
    }
    stage.rows.shape = fields.empty() ? listed : others;
    protect_repeated(stage, editor, name, "name", "the row already has this field; set 'name' to another name");
    protect_repeated(stage, editor, value, "value", "the row already has this field; set 'value' to another name");
    editor.finish();
    const Unnest cell = unnest(stage, {whole_row(fields.empty() ? others : listed), "the row"}, Type::record, false);
    if (!keep_nulls) stage.add(Filter{{call("$not", {call("$is_null", {column(cell.value)})}), value.value}});
    stage.assembly.types[cell.key] = FieldType::string;
    set_fields(stage.rows.shape, {{cell.key, name.value}, {cell.value, value.value}});
  }

  // Keeps a new field from overwriting a repeated one. If only the rows can tell, those that have it are rejected.
  static void protect_repeated(Lowering& stage, FieldEditor& editor, const Text& added, std::string_view option,
                               const char* reason) {
    const RowShape repeated = stage.own_fields();
    if (find_named(repeated, added.value) != nullptr)
      throw name_clash(added, fmt::format("Set '{}' to another name.", option));
    const ExprPtr old = resolve_field(stage.plan, repeated, {.name = added.value, .may_be_missing = true});
    if (!old) return;
    const ExprPtr verdict = choice({call("$is_null", {old}), constant(Value()), constant(Value::error(reason))});
    editor.require(editor.define(added.value, {verdict, added.value}));
  }
};

struct ParseStep {
  FieldPath field;
  Syntax format{};
  std::optional<Text> regex;
  Text time_zone;
  std::optional<FieldPath> as;
  bool keep_text = false;

  static StageInfo info() {
    return {.name = "parse",
            .description =
                "Takes a field's text apart, and rejects the row if it does not fit. Syslog, after RFC 5424 or 3164, "
                "gives `priority`, `facility`, `severity`, `version`, `timestamp`, `hostname`, `appName`, `procid`, "
                "`messageid`, `structuredData` and `body`; a time with no year is taken to be no more than a day after "
                "the row's.",
            .example = "{field: text, format: regex, regex: '(?<level>[A-Z]+) (?<message>.*)'}",
            .title = "Parse",
            .group = groups::schema};
  }
  static Options<ParseStep> options() {
    return Options<ParseStep>()
        .add("field", &ParseStep::field, "The text.")
        .required()
        .add("format", &ParseStep::format, "What it holds.")
        .required()
        .add("regex", &ParseStep::regex,
             "Is searched for. Each `(?<name>...)` gives a field, which acts as a CSV cell.")
        .add("time_zone", &ParseStep::time_zone, "The zone of RFC 3164's times, instead of UTC.")
        .add("as", &ParseStep::as,
             "The field that holds the result. By default its fields join the row's, and win over them.")
        .add("keep_text", &ParseStep::keep_text, "Keeps `field` in the row.")
        .by_default("false");
  }

  void lower(Lowering& stage) const {
    if (regex.has_value() != (format == Syntax::regex))
      throw Error::authoring("'regex' and 'format: regex' go together");
    Formula parsed = read_field(stage, field);
    std::vector<ExprPtr> arguments = {parsed.expr};
    RecordParser parser{make_json_parser()};
    if (format == Syntax::regex) {
      parser = located(regex->where, [&] { return make_regex_parser(regex->value, stage.plan.limits); });
      arguments.push_back(text_constant(regex->value));
    } else if (format == Syntax::syslog) {
      parser = located(time_zone.where, [&] { return make_syslog_parser(time_zone.value); });
      arguments.push_back(event_time());
    }
    parsed.expr = call(parser.function, std::move(arguments));
    if (!as) parsed.expr = call("$record", {parsed.expr});

    FieldEditor editor(stage);
    const ColumnId result = editor.define("parsed", std::move(parsed));
    editor.require(result);
    if (!keep_text && (!as || !same_name(as->value, field.value))) editor.remove(field.names);
    if (as) {
      editor.set(as->names, result);
    } else if (parser.fields.empty()) {
      stage.rows.shape.insert(stage.rows.shape.begin(), {result});
    } else {
      for (const std::string& name : parser.fields) {
        editor.set({name}, editor.define(name, {call("$field", {column(result), text_constant(name)}), name}));
      }
    }
    editor.finish();
  }
};

struct AttributesStep {
  std::vector<Named<Expression>> set;

  static StageInfo info() {
    return {.name = "attributes",
            .description =
                "Sets [attributes](flows.md#attributes): values that later stages read like fields, but that no output "
                "writes.",
            .example = "{set: {region: 'UPPER(State)'}}",
            .title = "Attributes",
            .group = groups::schema};
  }
  static Options<AttributesStep> options() {
    return Options<AttributesStep>().add("set", &AttributesStep::set, "Each attribute's name and value.").required();
  }

  void lower(Lowering& stage) const {
    FieldEditor editor(stage);
    for (const auto& [name, value] : set)
      stage.new_attributes.push_back({editor.define(name.value, stage.bind(value)), name.value});
    editor.finish();
  }
};

}  // namespace

StageType manage_fields_step() { return describe_stage<ManageFieldsStep>(); }
StageType expand_step() { return describe_stage<ExpandStep>(); }
StageType flatten_step() { return describe_stage<FlattenStep>(); }
StageType unpivot_step() { return describe_stage<UnpivotStep>(); }
StageType parse_step() { return describe_stage<ParseStep>(); }
StageType attributes_step() { return describe_stage<AttributesStep>(); }

}  // namespace penstock::flow
