#include "server/gallery/templates.h"

#include <absl/strings/str_replace.h>
#include <yaml-cpp/yaml.h>

#include <map>
#include <stdexcept>

#include "server/embedded.h"

namespace penstock::server {
namespace {

using Replacements = std::map<std::string, std::string>;

// Each caller parses afresh: yaml-cpp's nodes cannot be shared between threads, even to read.
YAML::Node load_example(const std::string& name) {
  const std::optional<std::string_view> text = find_embedded("examples/" + name);
  if (!text) throw std::logic_error("The program lacks the example " + name);
  return YAML::Load(std::string(*text));
}

std::string text_of(const YAML::Node& map, const char* key) { return map[key].as<std::string>(""); }

Template describe(const YAML::Node& entry) {
  const YAML::Node flow = load_example(text_of(entry, "flow"));
  Template found{.id = text_of(entry, "id"),
                 .title = text_of(flow, "label"),
                 .description = text_of(flow, "description"),
                 .category = text_of(entry, "category"),
                 .keywords = text_of(entry, "keywords"),
                 .needs = text_of(entry, "needs"),
                 .takes_any_input = entry["for_other_input"].IsDefined()};
  if (const YAML::Node sample = entry["sample"]) {
    found.sample = {text_of(sample, "kind"), sample["rows"].as<uint64_t>(), sample["rate"].as<double>(0),
                    text_of(sample, "topic"), text_of(sample, "path")};
  }
  return found;
}

void change(YAML::Node map, const std::string& path, const YAML::Node& value) {
  const size_t dot = path.find('.');
  if (dot != std::string::npos) {
    change(map[path.substr(0, dot)], path.substr(dot + 1), value);
  } else if (value.IsNull()) {
    map.remove(path);
  } else {
    map[path] = value;
  }
}

void apply_changes(const YAML::Node& flow, const YAML::Node& changes) {
  for (const auto& each : changes) change(flow, each.first.Scalar(), each.second);
}

// Takes the declarations of the parameters that get a value out of the flow.
Replacements settle_parameters(YAML::Node flow, const YAML::Node& entry, const std::string& target) {
  YAML::Node parameters = flow["parameters"];
  Replacements replacements;
  const auto settle = [&](const std::string& name, const std::string& value) {
    if (parameters.remove(name)) replacements["${" + name + "}"] = value;
  };
  // One with a default is no folder.
  if (const YAML::Node declared = std::as_const(parameters)["target"]; declared && !declared["default"])
    settle("target", target);
  for (const auto& each : entry["values"]) settle(each.first.Scalar(), each.second.Scalar());
  if (parameters.size() == 0) flow.remove("parameters");
  return replacements;
}

// Unlike yaml-cpp's own, this keeps a query's lines and writes no alias.
void emit(YAML::Emitter& out, const YAML::Node& node, const Replacements& replacements) {
  if (node.IsScalar()) {
    const std::string text = absl::StrReplaceAll(node.Scalar(), replacements);
    if (text.contains('\n')) out << YAML::Literal;
    out << text;
    return;
  }
  if (node.Style() == YAML::EmitterStyle::Flow) out << YAML::Flow;
  if (node.IsSequence()) {
    out << YAML::BeginSeq;
    for (const auto& item : node) emit(out, item, replacements);
    out << YAML::EndSeq;
    return;
  }
  out << YAML::BeginMap;
  for (const auto& each : node) emit(out << YAML::Key << each.first.Scalar() << YAML::Value, each.second, replacements);
  out << YAML::EndMap;
}

std::string draft_text(const YAML::Node& entry, const TemplateUse& use) {
  YAML::Node flow = load_example(text_of(entry, "flow"));
  // A draft has a name of its own.
  flow.remove("name");
  flow.remove("label");
  apply_changes(flow, entry["changes"]);
  if (!use.input.empty()) {
    apply_changes(flow, entry["for_other_input"]);
    YAML::Node input;
    for (const auto& [option, value] : use.input) input[option] = value;
    flow["inputs"].begin()->second = input;
  }
  const Replacements replacements = settle_parameters(flow, entry, use.target);
  YAML::Emitter out;
  emit(out, flow, replacements);
  return std::string(out.c_str()) + '\n';
}

}  // namespace

std::vector<Template> all_templates() {
  std::vector<Template> templates;
  for (const auto& entry : load_example("gallery.yaml")) templates.push_back(describe(entry));
  return templates;
}

std::string template_text(std::string_view id, const TemplateUse& use) {
  for (const auto& entry : load_example("gallery.yaml")) {
    if (text_of(entry, "id") == id) return draft_text(entry, use);
  }
  throw std::logic_error("There is no such template");
}

}  // namespace penstock::server
