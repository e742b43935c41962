#include "server/guard/sensitive.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "server/guard/scalars.h"

namespace penstock::server {
namespace {

using flow::Item;
using flow::Text;
using Declared = ParameterFiller::Declared;

constexpr size_t most_parameters = 1000;
// Characters for private use. A flow that spells them out gains nothing over writing ${name}.
constexpr std::string_view placeholder_start = "\uE000sensitive:";
constexpr std::string_view placeholder_end = "\uE001";

std::string placeholder_for(const Text& name) {
  return fmt::format("{}{}{}", placeholder_start, name.value, placeholder_end);
}

flow::Parameter as_parameter(const Declared& declared) {
  flow::Parameter parameter{.name = declared.name, .sensitive = declared.sensitive};
  if (const auto value = declared.value()) parameter.value = {declared.sensitive ? "***" : *value};
  parameter.remedy = declared.problem.empty() ? "Set it under Parameters." : declared.problem;
  return parameter;
}

std::string destination_for(const std::string& option, const Item& options, const flow::Form& form) {
  const bool is_of_registry = option.starts_with("registry.");
  return fmt::format(
      "the {} of {}", option.substr(option.rfind('.') + 1),
      is_of_registry ? destination_of(*options.find("registry"), registry_form()) : destination_of(options, form));
}

std::string moved_problem(const ParameterValue& given, const std::string& destination) {
  return fmt::format(
      "Its value was set {}, but would now be {}. Set it again to allow that.",
      given.destinations.empty() ? "while nothing used it" : "as " + join(given.destinations, " and as "), destination);
}

bool holds_plain_parameter(const Text& text) {
  const std::string_view written = text.where.text();
  return !text.is_secret && written.contains("${") && !written.contains("$${");
}

}  // namespace

std::optional<std::string> Declared::value() const {
  if (given != nullptr) return given->value;
  // One that was set and no longer counts must not give way to the default unnoticed.
  if (fallback && problem.empty()) return fallback->value;
  return std::nullopt;
}

std::vector<flow::Parameter> ParameterFiller::declare(const Item& declarations) {
  if (declarations.as_map().size() > most_parameters) {
    throw Error::authoring("A flow on the server can have at most " + format_count(most_parameters, "parameter"),
                           declarations.text.where);
  }
  std::map<std::string, const ParameterValue*> given;
  for (const ParameterValue& value : values_) given[fold_name(value.name)] = &value;
  std::vector<flow::Parameter> parameters;
  for (const auto& [name, config] : flow::Codec<std::vector<flow::Named<flow::ParameterConfig>>>::read(declarations)) {
    Declared& declared = declared_.emplace_back(config, name, given[fold_name(name.value)]);
    if (declared.given != nullptr && declared.given->sensitive != config.sensitive) {
      declared.given = nullptr;
      declared.problem =
          fmt::format("Its value was set while it was {}sensitive. Set it again.", config.sensitive ? "not " : "");
    }
    if (config.sensitive) by_placeholder_[placeholder_for(name)] = declared_.size() - 1;
    parameters.push_back(config.sensitive ? flow::Parameter{name, Text{placeholder_for(name)}}
                                          : as_parameter(declared));
  }
  return parameters;
}

Declared* ParameterFiller::find_sensitive(const Text& text) {
  const auto found = by_placeholder_.find(text.value);
  return found == by_placeholder_.end() ? nullptr : &declared_[found->second];
}

void ParameterFiller::note_destinations(Item& options, const flow::Form& form) {
  for_each_scalar(options, form, [&](const std::string& option, std::string_view kind, const Text& text) {
    Declared* declared = kind == flow::kinds::secret ? find_sensitive(text) : nullptr;
    if (declared == nullptr) return;
    const std::string destination = destination_for(option, options, form);
    declared->destinations.insert(destination);
    if (declared->given == nullptr || std::ranges::contains(declared->given->destinations, destination)) return;
    declared->problem = moved_problem(*declared->given, destination);
    declared->given = nullptr;
  });
}

void ParameterFiller::fill_secrets(Item& options, const flow::Form& form, flow::Secrets& secrets) {
  note_destinations(options, form);
  for_each_scalar(options, form, [&](const std::string& option, std::string_view kind, Text& text) {
    const Declared* declared = kind == flow::kinds::secret ? find_sensitive(text) : nullptr;
    if (declared == nullptr) {
      require_no_secret(text);
      if (kind == flow::kinds::secret && holds_plain_parameter(text)) {
        throw Error::authoring(fmt::format("'{}' is a secret, so its parameter must be sensitive", option), text.where,
                               "Declare it with 'sensitive: true'.");
      }
    } else if (const auto value = declared->value()) {
      text = {.value = *value, .where = text.where, .is_secret = true};
    } else {
      text = {.value = declared->name.value, .where = text.where, .incomplete = true};
      secrets.shield(text, flow::missing_parameter(as_parameter(*declared), text.where).diagnostic());
    }
    if (text.is_secret) secrets.add(text.value);
  });
}

void ParameterFiller::require_no_secret(const Text& text) {
  const size_t start = text.value.find(placeholder_start);
  if (start == std::string::npos || text.is_secret) return;
  const std::string rest = text.value.substr(start + placeholder_start.size());
  throw Error::authoring(
      fmt::format("The sensitive parameter '{}' cannot stand here", rest.substr(0, rest.find(placeholder_end))),
      text.where, "It can only be the whole value of a secret option, such as 'password'.");
}

std::vector<flow::Parameter> ParameterFiller::parameters() const {
  std::vector<flow::Parameter> parameters;
  parameters.reserve(declared_.size());
  for (const Declared& declared : declared_) parameters.push_back(as_parameter(declared));
  return parameters;
}

}  // namespace penstock::server
