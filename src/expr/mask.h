#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "expr/function.h"

namespace penstock {

struct MaskRule {
  enum class Method : uint8_t {
    variable_length,  // An `x` for each character.
    fixed_length,     // Ten `x`.
    custom,           // `#` shows a character, and any other stands in for one. Ends with the shorter of the two.
    regex,            // An `x` for each character outside `show_groups`.
    hash,             // HMAC-SHA-256 under `key`, in hex.
  };

  Method method = Method::variable_length;
  std::string pattern;  // The regex or the custom mask.
  std::vector<uint64_t> show_groups;
  std::string key;
};

// A function that masks its one argument or, given a `path`, what lies there inside it. Names match in any case, and
// the path leads through each element of an array. It fails closed: whatever the rule does not fit is masked whole, as
// are repeats of the last name. Throws an authoring Error for a bad rule.
FunctionPtr make_mask_function(const MaskRule& rule, std::vector<std::string> path);

// A function of one argument that is absent unless something, even NULL, lies at `path` inside it.
FunctionPtr make_path_probe(std::vector<std::string> path);

}  // namespace penstock
