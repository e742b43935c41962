#include "connectors/hub/retention.h"

#include "base/units.h"

namespace penstock::hub {

Retention changed_retention(Retention retention, std::string_view age, std::string_view size) {
  constexpr std::string_view no_limit = "none";
  const auto require_positive = [](auto limit) {
    if (limit > 0) return limit;
    throw Error::authoring("A limit of 0 would keep nothing", {}, "For no limit, write none.");
  };
  if (!age.empty()) retention.age = age == no_limit ? 0 : require_positive(parse_duration(age));
  if (!size.empty()) retention.size = size == no_limit ? 0 : require_positive(parse_size(size));
  return retention;
}

}  // namespace penstock::hub
