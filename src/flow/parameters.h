#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flow/options.h"
#include "flow/secrets.h"

namespace penstock::flow {

struct ParameterConfig {
  std::optional<Text> fallback;
  bool sensitive = false;
  Text description;

  static Options<ParameterConfig> options();
};

struct Parameter {
  Text name;
  std::optional<Text> value;
  bool sensitive = false;
  std::string remedy;  // If it has no value: what to do, if not what a command line would.
};

// Each declared parameter with its value: one that was `given`, else the environment's, else its default.
std::vector<Parameter> resolve_parameters(const Item& declarations, const std::vector<Named<Text>>& given);
Error missing_parameter(const Parameter& parameter, const Location& where);

// Replaces each `${name}` in the item's keys and scalars, and each `$${` by `${`. What is put in is not looked at
// again. A parameter with no value leaves its name. Throws if more than `max_size` bytes are put in.
void substitute(Item& item, const std::vector<Parameter>& parameters, size_t max_size, Secrets& secrets);

}  // namespace penstock::flow
