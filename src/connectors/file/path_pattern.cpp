#include "connectors/file/path_pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/error.h"
#include "base/file_system.h"
#include "base/text.h"
#include "data/json_text.h"

namespace penstock {
namespace {

constexpr size_t max_value_size = 200;
constexpr std::string_view time_letters = "yMdHms";

std::string format_time_part(std::string_view letters, const CivilTime& at) {
  const int year = letters.size() == 2 ? at.year % 100 : at.year;
  const int values[] = {year, at.month, at.day, at.hour, at.minute, at.second};
  return fmt::format("{:0{}}", values[time_letters.find(letters.front())], letters.size());
}

// Different values stay different names, and none is hidden from readers of the folder.
std::string name_for(Value value, Arena& arena) {
  if (value.is_null()) return "%null";
  std::string name;
  for (const char c : display_text(value, arena)) {
    const bool hides = name.empty() && (c == '.' || c == '_');
    if (hides || c == '/' || c == '\\' || c == '%' || std::iscntrl(static_cast<unsigned char>(c)) != 0) {
      name += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    } else {
      name += c;
    }
  }
  return name.empty() ? "%nothing" : name;
}

}  // namespace

PathPattern::PathPattern(std::string text, std::string_view zone) : text_(std::move(text)) {
  if (!zone.empty()) zone_ = TimeZone::from_iana_name(zone);
  for (std::string_view rest = text_; !rest.empty();) {
    const bool doubled = rest.starts_with("{{") || rest.starts_with("}}");
    if (doubled || rest.front() != '{') {
      if (parts_.empty() || parts_.back().kind != Part::Kind::literal) parts_.push_back({Part::Kind::literal, ""});
      parts_.back().text += rest.front();
      rest.remove_prefix(doubled ? 2 : 1);
      continue;
    }
    const size_t close = rest.find('}');
    if (close == std::string_view::npos || close == 1) {
      throw Error::authoring("A '{' in the path starts no {field} or {datetime:PATTERN}", {}, "Write {{ for a brace.");
    }
    add_token(rest.substr(1, close - 1));
    rest.remove_prefix(close + 1);
  }
}

void PathPattern::add_token(std::string_view token) {
  const size_t colon = token.find(':');
  if (same_name(token, "date")) return add_time_pattern("yyyy-MM-dd");
  if (same_name(token, "time")) return add_time_pattern("HH");
  if (colon != std::string_view::npos && same_name(token.substr(0, colon), "datetime")) {
    return add_time_pattern(token.substr(colon + 1));
  }
  parts_.push_back({Part::Kind::field, ""});
  fields_.emplace_back(token);
}

void PathPattern::add_time_pattern(std::string_view pattern) {
  for (bool quoted = false; !pattern.empty();) {
    const char first = pattern.front();
    const std::string run(pattern.substr(0, first == '\'' ? 1 : pattern.find_first_not_of(first)));
    pattern.remove_prefix(run.size());
    if (first == '\'') {
      quoted = !quoted;
    } else if (quoted || first == 'T' || std::isalpha(static_cast<unsigned char>(first)) == 0) {
      parts_.push_back({Part::Kind::literal, run});
    } else if (time_letters.contains(first) && run.size() <= (first == 'y' ? 4U : 2U)) {
      parts_.push_back({Part::Kind::time, run});
      time_step_ = first == 's' || time_step_ == one_second ? one_second : one_minute;
    } else {
      throw Error::authoring(fmt::format("'{}' is not part of a time in a path", run), {},
                             "Use yyyy, MM, dd, HH, mm and ss, and put other letters in 'quotes'.");
    }
  }
}

std::string PathPattern::escape(std::string_view path) {
  std::string escaped;
  for (const char c : path) escaped.append(c == '{' || c == '}' ? 2 : 1, c);
  return escaped;
}

std::string PathPattern::root() const {
  return !parts_.empty() && parts_.front().kind == Part::Kind::literal ? folder_of(parts_.front().text) : "";
}

std::optional<std::string> PathPattern::expand(Time time, std::span<const Value> field_values, Arena& arena) const {
  const CivilTime at = to_civil(zone_ ? zone_->to_wall_clock(time) : time);
  std::string path;
  for (const Part& part : parts_) {
    if (part.kind == Part::Kind::field) {
      const std::string name = name_for(field_values.front(), arena);
      if (name.size() > max_value_size) return std::nullopt;
      path += name;
      field_values = field_values.subspan(1);
    } else {
      path += part.kind == Part::Kind::time ? format_time_part(part.text, at) : part.text;
    }
  }
  return path;
}

}  // namespace penstock
