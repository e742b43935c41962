#include "expr/parsers.h"

#include <utility>

#include "base/error.h"
#include "data/json_text.h"
#include "expr/define.h"
#include "expr/regex.h"
#include "expr/unlisted.h"

namespace penstock {
namespace {

class RegexParser {
 public:
  explicit RegexParser(const CallSite& site)
      : regex_(site.constants[1]->bytes(), {}, site.limits), names_(regex_.group_names()) {}

  Value operator()(std::string_view text, Value /*pattern*/, Workspace& out) {
    const Value found = regex_.match(text);
    if (!found.is_true())
      return found.is_error() ? found : Value::error("the text does not match the regular expression");
    for (size_t number = 0; number < names_.size(); ++number) {
      if (names_[number].empty()) continue;
      const std::optional<std::string_view> group = regex_.group(number);
      out.add(names_[number], group ? Value::of_bytes(Type::cell, *group) : Value());
    }
    return out.record();
  }

 private:
  Regex regex_;
  std::vector<std::string> names_;
};

}  // namespace

FunctionPtr make_json_parser() {
  return unlisted("$parse_json", define({}, [](Value text, Workspace& out) {
                    return text.is_textual() ? parse_json(text.bytes(), out.arena(), out.limits().max_depth) : text;
                  }));
}

RecordParser make_regex_parser(const std::string& pattern, const Limits& limits) {
  std::vector<std::string> fields = Regex(pattern, {}, limits).group_names();
  std::erase(fields, "");
  if (fields.empty()) {
    throw Error::authoring("The regular expression has no named group", {}, "Write each field as (?<name>...).");
  }
  return {unlisted("$parse_regex", define<RegexParser>({})), std::move(fields)};
}

}  // namespace penstock
