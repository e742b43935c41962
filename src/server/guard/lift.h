#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace penstock::server {

struct LiftedFlow {
  std::string yaml;
  std::vector<std::pair<std::string, std::string>> secrets;  // By the name of the parameter.
};

// Takes each secret that the text spells out into a sensitive parameter, and leaves all else as it is written. Throws
// an authoring Error for one that it cannot take out, as in text that is not YAML, unless `saved` has that line too.
LiftedFlow lift_secrets(std::string_view yaml, std::string_view saved = {});

}  // namespace penstock::server
