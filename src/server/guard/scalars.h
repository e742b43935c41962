#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "flow/stage_type.h"

// What the descriptors say of the texts in a stage's options.
namespace penstock::server {

// `path` is that of the option, with dots. `kind` is the name of its form, and empty for a key or an unknown option.
using ScalarVisitor = std::function<void(const std::string& path, std::string_view kind, flow::Text& text)>;
void for_each_scalar(flow::Item& item, const flow::Form& form, const ScalarVisitor& visit);

// Empty if the item has no such entry, or that is no scalar.
std::string text_at(const flow::Item& item, std::string_view key);
// An input or output has the options of both. For an unknown type, those of all inputs and outputs.
const flow::Form& form_of(flow::Role role, std::string_view type);
const flow::Form& registry_form();
bool is_secret(const flow::Form& form, std::string_view option);
// Whether the option has a say in where secrets go, or in how they are protected on the way.
bool directs_secrets(const flow::Form& form, std::string_view option);
// In words, where these options send their secrets. Two that read alike are the same.
std::string destination_of(const flow::Item& options, const flow::Form& form);

}  // namespace penstock::server
