#pragma once

#include <string_view>

#include "expr/workspace.h"

namespace penstock::dataflow {

// How a language writes special characters inside its strings.
class Escaping {
 public:
  // `json`, `java`, `ecmascript`, `xml` or `html`. Throws an authoring Error for any other.
  explicit Escaping(std::string_view format);

  Value escape(std::string_view text, Workspace& out) const;
  // Leaves alone what it does not know.
  Value unescape(std::string_view text, Workspace& out) const;

 private:
  enum class Format : uint8_t { json, java, ecmascript, xml, html };

  void escape_with_backslash(char32_t point, Workspace& out) const;
  std::string_view entity_for(char32_t point) const;
  char32_t take_entity(std::string_view& text) const;

  Format format_;
};

}  // namespace penstock::dataflow
