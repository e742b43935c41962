#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// The flows of examples/, as examples/gallery.yaml offers them.
namespace penstock::server {

// Generated rows, in either a topic or a file.
struct TemplateSample {
  std::string kind;
  uint64_t rows = 0;
  double rate = 0;
  std::string topic;
  std::string path;
};

struct Template {
  std::string id;
  std::string title;
  std::string description;
  std::string category;
  std::string keywords;
  std::string needs;
  std::optional<TemplateSample> sample;
  bool takes_any_input = false;
};

struct TemplateUse {
  std::string target;  // The folder of its output.
  // The options of an input to read instead of the sample, if any.
  std::vector<std::pair<std::string, std::string>> input;
};

std::vector<Template> all_templates();
// A draft's text. The id is that of one of them.
std::string template_text(std::string_view id, const TemplateUse& use);

}  // namespace penstock::server
