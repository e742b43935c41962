#include "flow/reference.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "data/json_text.h"
#include "flow/datasets.h"
#include "flow/flow.h"

namespace penstock::flow {
namespace {

std::string describe_form(const Form& form) {
  switch (form.kind) {
    case Form::Kind::scalar: return form.name;
    case Form::Kind::choice: return "`" + join(form.choices, "`, `") + "`";
    case Form::Kind::list: return "list: " + describe_form(form.element.front());
    case Form::Kind::map: return "by name: " + describe_form(form.element.front());
    case Form::Kind::record: break;
  }
  return "options";
}

void add_option_rows(std::string& page, const Form& form, const std::string& prefix) {
  if (form.kind == Form::Kind::list) add_option_rows(page, form.element.front(), prefix);
  if (form.kind == Form::Kind::map) add_option_rows(page, form.element.front(), prefix + "NAME.");
  for (const OptionInfo& option : form.options) {
    const std::string fallback = option.default_text.empty() ? "" : "`" + option.default_text + "`";
    page += fmt::format("| `{}{}` | {} | {} | {}{} |\n", prefix, option.name, describe_form(option.form),
                        option.required ? "required" : fallback, option.description,
                        option.shorthand ? " May stand alone." : "");
    add_option_rows(page, option.form, prefix + option.name + ".");
  }
}

std::string option_table(const Form& form) {
  if (form.options.empty()) return "";
  std::string table = "\n| Option | Value | Default | Meaning |\n|---|---|---|---|\n";
  add_option_rows(table, form, "");
  return table;
}

std::string example_of(const StageType& type) {
  std::string keys = "type: " + type.name;
  if (type.role != Role::input) keys += type.from.least <= 1 ? ", from: rows" : ", from: [rows, others]";
  return "{" + keys + (type.example == "{}" ? "" : ", ") + type.example.substr(1);
}

std::string json_string(std::string_view text) {
  Buffer json;
  append_json(json, Value::text(Buffer(text).view()));
  return std::string(json.view());
}

std::string any_of_schemas(const std::vector<std::string>& schemas) {
  return fmt::format(R"("anyOf":[{{{}}}])", join(schemas, "},{"));
}

// These give the members of a schema, without its braces.
std::string schema_of(const Form& form);

std::string record_schema(const Form& form, const std::map<std::string, std::string>& special = {}) {
  if (form.options.empty()) return R"("type":"object")";
  std::vector<std::string> properties;
  std::vector<std::string> required;
  std::vector<std::string> alternatives;
  for (const OptionInfo& option : form.options) {
    const std::string schema = special.contains(option.name) ? special.at(option.name) : schema_of(option.form);
    const std::string fallback =
        option.default_text.empty() ? "" : R"("default":)" + json_string(option.default_text) + ",";
    properties.push_back(fmt::format(R"("{}":{{"description":{},{}{}}})", option.name, json_string(option.description),
                                     fallback, schema));
    if (option.required) required.push_back(json_string(option.name));
    if (option.shorthand) alternatives.push_back(schema);
  }
  alternatives.push_back(
      fmt::format(R"("type":"object","additionalProperties":false,"required":[{}],"properties":{{{}}})",
                  join(required, ","), join(properties, ",")));
  return alternatives.size() == 1 ? alternatives.front() : any_of_schemas(alternatives);
}

std::string schema_of(const Form& form) {
  const std::string parameter = R"("$ref":"#/$defs/parameter")";
  if (form.kind == Form::Kind::record) return record_schema(form);
  if (form.kind == Form::Kind::choice) {
    std::vector<std::string> values;
    for (const std::string& choice : form.choices) {
      values.push_back(json_string(choice));
      if (is_digit(choice.front()) && std::ranges::count(choice, '.') <= 1) values.push_back(choice);
    }
    return any_of_schemas({fmt::format(R"("enum":[{}])", join(values, ",")), parameter});
  }
  if (form.kind == Form::Kind::scalar) {
    if (form.name == "boolean") return any_of_schemas({R"("type":"boolean")", parameter});
    if (form.name == "count") return any_of_schemas({R"("type":"integer","minimum":0)", parameter});
    return R"("type":["string","number","boolean"],"x-kind":)" + json_string(form.name);
  }
  const std::string element = schema_of(form.element.front());
  if (form.kind == Form::Kind::list) return any_of_schemas({R"("type":"array","items":{)" + element + "}", element});
  return any_of_schemas({R"("type":"object","additionalProperties":{)" + element + "}",
                         R"("type":["array","string"],"items":{"type":"string"})"});
}

std::string stages_schema(Role role) {
  std::vector<std::string> schemas;
  for (const StageType& type : stage_types()) {
    if (type.role != role) continue;
    const Form form = stage_form(type);
    schemas.push_back(fmt::format(R"("title":"{}","description":{},{})", type.name, json_string(type.description),
                                  record_schema(form, {{"type", R"("const":)" + json_string(type.name)}})));
  }
  // Its other options may be in the dataset's own file.
  if (role != Role::step)
    schemas.emplace_back(
        R"("title":"shared","type":"object","anyOf":[{"required":["dataset"]},{"required":["connection"]}])");
  return R"("type":"object","additionalProperties":{)" + any_of_schemas(schemas) + "}";
}

std::string connections_schema() {
  std::vector<std::string> schemas;
  for (const std::string& type : connection_types()) {
    schemas.push_back(fmt::format(R"("title":"{}",{})", type,
                                  record_schema(connection_form(type), {{"type", R"("const":)" + json_string(type)}})));
  }
  return R"("type":"object","additionalProperties":{)" + any_of_schemas(schemas) + "}";
}

}  // namespace

std::string stage_reference() {
  std::string page =
      "# Stages and settings\n\n"
      "`penstock reference stages` prints this page. [Flows](flows.md) describes the file that holds them.\n\n"
      "Every stage has a `type`, and may have a `label` and a `description`. A step or output names what it reads in "
      "`from`.\nA single value stands for a list of one. A field is a name, a nested path such as `car.make`, or "
      "`\"[a name.with dots]\"`. An output may have `on_error`: [`reject`, `retry` or `drop`](live.md#errors).\n";
  for (const StageType& type : stage_types()) {
    page += fmt::format("\n## `{}` {}\n\n{}\n\n```yaml\n{}\n```\n{}", type.name, role_name(type.role), type.description,
                        example_of(type), option_table(type.form()));
  }
  return page + "\n## Settings\n\nA flow gives these under `settings`, and `--set KEY=VALUE` overrides them.\n" +
         option_table(Codec<Settings>::form());
}

std::string flow_schema() {
  return fmt::format(R"({{"$schema":"https://json-schema.org/draft/2020-12/schema","title":"Penstock flow",)"
                     R"("$defs":{{"parameter":{{"type":"string","pattern":"\\$\\{{"}}}},{}}})"
                     "\n",
                     record_schema(flow_form(), {{"penstock", R"("const":1)"},
                                                 {"connections", connections_schema()},
                                                 {"inputs", stages_schema(Role::input)},
                                                 {"steps", stages_schema(Role::step)},
                                                 {"outputs", stages_schema(Role::output)}}));
}

}  // namespace penstock::flow
