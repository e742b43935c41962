#include "server/validation.h"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "base/text.h"
#include "server/api_error.h"

namespace penstock::server {
namespace {

constexpr int deepest = 64;
// At the end of each object, the parser looks through all that lies beside it.
constexpr size_t most_values = 10'000;
constexpr size_t longest_matched = 1024;  // A std::regex recurses for each character.

[[noreturn]] void refuse(const std::string& place, std::string_view problem, const std::string& hint = {}) {
  throw ApiError(Status::bad_request,
                 fmt::format("{} {}", place.empty() ? "The body" : fmt::format("'{}'", place), problem), hint);
}

bool has_type(const Json& value, const Json& type) {
  if (type.is_array()) return std::ranges::any_of(type, [&](const Json& each) { return has_type(value, each); });
  return type == "integer" ? value.is_number_integer() : type == value.type_name();
}

void check_range(const Json& schema, const char* least, const char* most, double amount, std::string_view unit,
                 const std::string& place) {
  if (schema.contains(least) && amount < schema[least].get<double>())
    refuse(place, fmt::format("must be at least {}{}", to_text(schema[least]), unit));
  if (schema.contains(most) && amount > schema[most].get<double>())
    refuse(place, fmt::format("must be at most {}{}", to_text(schema[most]), unit));
}

void check_text(const Json& schema, const std::string& text, const std::string& place) {
  check_range(schema, "minLength", "maxLength", static_cast<double>(count_characters(text)), " characters long", place);
  if (schema.value("format", "") == "date-time" && !parse_time(text))
    refuse(place, "is not a time", "Write it as in 2026-03-05T10:00:00Z.");
  if (schema.contains("pattern") &&
      (text.size() > longest_matched || !std::regex_search(text, std::regex(schema["pattern"].get<std::string>()))))
    refuse(place, "has characters that it may not have", schema.value("description", ""));
}

void check_object(const Json& document, const Json& schema, Json& object, const std::string& place) {
  const Json properties = schema.value("properties", Json::object());
  const Json others = schema.value("additionalProperties", Json(properties.empty()));
  for (const auto& [key, value] : object.items()) {
    const std::string inner = place.empty() ? key : fmt::format("{}.{}", place, key);
    if (properties.contains(key) || others.is_object()) {
      validate(document, properties.contains(key) ? properties[key] : others, value, inner);
    } else if (others == false) {
      std::vector<std::string> known;
      for (const auto& property : properties.items()) known.push_back(property.key());
      refuse(inner, "is not known here", suggest(key, known));
    }
  }
  for (const auto& [key, property] : properties.items()) {
    if (!object.contains(key) && property.contains("default")) object[key] = property["default"];
  }
  for (const Json& key : schema.value("required", Json::array())) {
    if (!object.contains(key)) refuse(place, fmt::format("lacks '{}'", key.get<std::string>()));
  }
}

void check_alternatives(const Json& document, const Json& schemas, Json& value, const std::string& place) {
  for (size_t at = 0; at < schemas.size(); ++at) {
    try {
      Json attempt = value;
      validate(document, schemas[at], attempt, place);
      value = std::move(attempt);
      return;
    } catch (const ApiError&) {
      if (at + 1 == schemas.size()) throw;
    }
  }
}

// The schema with the properties and requirements of all those that it extends.
Json flattened(const Json& document, const Json& schema) {
  Json whole = follow_reference(document, schema);
  for (const Json& part : whole.value("allOf", Json::array())) {
    Json more = flattened(document, part);
    for (const Json& key : more.value("required", Json::array())) whole["required"].push_back(key);
    more.erase("required");
    whole.update(more, true);
  }
  return whole;
}

}  // namespace

Json parse_request_json(std::string_view text, std::string_view what) {
  using Event = Json::parse_event_t;
  size_t values = 0;
  const auto within_limits = [&](int depth, Event event, const Json&) {
    const bool is_value = event == Event::value || event == Event::object_start || event == Event::array_start;
    if (depth > deepest || (is_value && ++values > most_values)) {
      throw ApiError(Status::too_large,
                     fmt::format("{} is over the limit of {} levels or {} values", what, deepest, most_values));
    }
    return true;
  };
  Json json = Json::parse(text, within_limits, false);
  if (json.is_discarded()) throw ApiError(Status::bad_request, fmt::format("{} is not JSON", what));
  return json;
}

const Json& follow_reference(const Json& document, const Json& object) {
  if (!object.contains("$ref")) return object;
  return follow_reference(document, document.at(Json::json_pointer(object["$ref"].get<std::string>().substr(1))));
}

void validate(const Json& document, const Json& schema, Json& value, const std::string& place) {
  const Json rules = flattened(document, schema);
  if (rules.contains("type") && !has_type(value, rules["type"]))
    refuse(place, fmt::format("must be of type {}", to_text(rules["type"])));
  if (rules.contains("enum") && !std::ranges::contains(rules["enum"], value))
    refuse(place, fmt::format("must be one of {}", to_text(rules["enum"])));
  for (const char* choice : {"anyOf", "oneOf"}) {
    if (rules.contains(choice)) check_alternatives(document, rules[choice], value, place);
  }
  if (value.is_number()) check_range(rules, "minimum", "maximum", value.get<double>(), "", place);
  if (value.is_string()) check_text(rules, value.get_ref<const std::string&>(), place);
  if (value.is_object()) check_object(document, rules, value, place);
  if (!value.is_array()) return;
  check_range(rules, "minItems", "maxItems", static_cast<double>(value.size()), " items long", place);
  for (size_t at = 0; at < value.size() && rules.contains("items"); ++at)
    validate(document, rules["items"], value[at], fmt::format("{}[{}]", place, at));
}

}  // namespace penstock::server
