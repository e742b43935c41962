#include "server/guard/scalars.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "flow/datasets.h"

namespace penstock::server {
namespace {

using flow::Form;
using flow::Item;

constexpr std::array<std::string_view, 6> protecting_options = {"tls",      "ca_file",   "certificate_file",
                                                                "key_file", "mechanism", "client"};

const Form& unknown_form() {
  static const Form unknown;
  return unknown;
}

const Form& form_under(const Form& form, std::string_view key) {
  if (form.kind == Form::Kind::map) return form.element.front();
  if (form.kind == Form::Kind::list) return form_under(form.element.front(), key);
  const auto found = std::ranges::find(form.options, key, &flow::OptionInfo::name);
  return found == form.options.end() ? unknown_form() : found->form;
}

std::string_view kind_of(const Form& form) {
  if (form.kind == Form::Kind::list) return kind_of(form.element.front());
  const auto shorthand = std::ranges::find_if(form.options, &flow::OptionInfo::shorthand);
  return shorthand == form.options.end() ? std::string_view(form.name) : kind_of(shorthand->form);
}

void visit_below(const std::string& path, Item& item, const Form& form, const ScalarVisitor& visit) {
  if (item.kind == Item::Kind::scalar) visit(path, kind_of(form), item.text);
  for (Item& element : item.items) visit_below(path, element, form, visit);
  for (auto& [key, value] : item.entries) {
    visit(path, {}, key);
    visit_below(path.empty() ? key.value : path + "." + key.value, value, form_under(form, key.value), visit);
  }
}

struct Forms {
  std::map<std::string, Form, std::less<>> steps;
  std::map<std::string, Form, std::less<>> ends;
  Form any_end{.kind = Form::Kind::record};

  Forms() {
    for (const flow::StageType& type : flow::stage_types()) {
      if (type.role == flow::Role::step) steps[type.name] = type.form();
    }
    for (const std::string& type : flow::connection_types()) {
      any_end.options.append_range((ends[type] = flow::connection_form(type)).options);
    }
  }
};

const Forms& forms() {
  static const Forms all;
  return all;
}

// Quoted, so that no value can pass for several.
std::string spell(const Item& item) {
  std::vector<std::string> parts;
  if (item.kind == Item::Kind::scalar) {
    parts.push_back(fmt::format("{:?}{}", item.text.value, item.text.incomplete ? " (not set)" : ""));
  }
  for (const Item& element : item.items) parts.push_back(spell(element));
  for (const auto& [key, value] : item.entries) {
    // Other client settings only tune.
    if (key.value.contains("ssl")) parts.push_back(fmt::format("{:?} = {}", key.value, spell(value)));
  }
  std::ranges::sort(parts);
  return join(parts, " and ");
}

}  // namespace

void for_each_scalar(Item& item, const Form& form, const ScalarVisitor& visit) { visit_below({}, item, form, visit); }

std::string text_at(const Item& item, std::string_view key) {
  const Item* found = item.find(key);
  return found == nullptr ? "" : found->text.value;
}

const Form& form_of(flow::Role role, std::string_view type) {
  const bool is_step = role == flow::Role::step;
  const auto& known = is_step ? forms().steps : forms().ends;
  if (const auto found = known.find(type); found != known.end()) return found->second;
  return is_step ? unknown_form() : forms().any_end;
}

const Form& registry_form() { return form_under(forms().any_end, "registry"); }

bool is_secret(const Form& form, std::string_view option) {
  return form_under(form, option).name == flow::kinds::secret;
}

bool directs_secrets(const Form& form, std::string_view option) {
  // A registry has an address and secrets of its own.
  if (option == "registry") return false;
  return kind_of(form_under(form, option)) == flow::kinds::address || std::ranges::contains(protecting_options, option);
}

std::string destination_of(const Item& options, const Form& form) {
  std::vector<std::string> parts;
  for (const flow::OptionInfo& option : form.options) {
    const Item* given = options.find(option.name);
    if (given == nullptr || !directs_secrets(form, option.name)) continue;
    if (const std::string value = spell(*given); !value.empty()) parts.push_back(option.name + " " + value);
  }
  const std::string type = &form == &registry_form() ? "a registry" : text_at(options, "type");
  return parts.empty() ? type : fmt::format("{} with {}", type, join(parts, ", "));
}

}  // namespace penstock::server
