#include "rejects/tally.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

namespace penstock::rejects {

std::vector<Tally> tally(const RejectLines& lines, const LineFilter& filter) {
  std::map<std::pair<std::string, std::string>, Tally> groups;
  lines.for_each(filter, [&](const RejectLine& line, std::string_view) {
    Tally& group = groups.try_emplace({line.stage, line.reason}, line.stage, line.reason).first->second;
    ++group.rows;
    group.replayable += line.note ? 1 : 0;
  });
  auto tallies = groups | std::views::values | std::ranges::to<std::vector>();
  std::ranges::stable_sort(tallies, std::greater(), &Tally::rows);
  return tallies;
}

}  // namespace penstock::rejects
