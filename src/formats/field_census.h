#pragma once

#include <set>
#include <string>
#include <vector>

#include "formats/decoding.h"

namespace penstock {

// Which of the requested fields an input's rows had, over all its threads. For one thread at a time.
class FieldCensus {
 public:
  // May be repeated as the target decodes more.
  void add(const DecodeTarget& target);
  // Names that a header has, to suggest.
  void add_names(const std::vector<std::string>& names) { names_.insert(names.begin(), names.end()); }
  // One for each field that no row had. `subject` starts it, as "No row" does.
  std::vector<Diagnostic> warnings(const DecodeRequest& request, std::string_view subject = "No row") const;

 private:
  std::set<std::string> names_;
  std::vector<bool> seen_;
};

}  // namespace penstock
