#pragma once

#include <optional>
#include <string_view>

#include "expr/pattern_cache.h"

namespace penstock::dataflow {

// An argument that names a zone, locale, pattern or character set. A bad constant is an authoring Error.
template <class Prepared>
class Setting {
 public:
  Setting(const CallSite& site, size_t index)
      : known_(site, index, [](std::string_view text) { return Prepared(text); }) {}

  // Null if a row brings a bad one.
  Prepared* operator[](std::string_view text) { return known_.find(text); }

 private:
  PatternCache<Prepared> known_;
};

inline Value bad_setting() {
  return Value::error("the pattern, time zone, locale or character set is unknown or wrong");
}

}  // namespace penstock::dataflow
