#include "server/accounts/attempt_limit.h"

#include <fmt/format.h>

#include <array>

#include "base/text.h"
#include "server/api_error.h"

namespace penstock::server {
namespace {

std::array<std::pair<std::string, int>, 3> limits_on(const std::string& address, const std::string& user) {
  const std::string name = fold_name(user);
  return {{{address + ' ' + name, 5}, {address, 30}, {' ' + name, 100}}};
}

}  // namespace

void AttemptLimit::admit(const std::string& address, const std::string& user) {
  const std::scoped_lock turn(mutex_);
  const Time now = clock_.now();
  std::erase_if(counts_, [&](const auto& entry) { return entry.second.since + period <= now; });
  const auto limits = limits_on(address, user);
  for (const auto& [key, most] : limits) {
    if (const auto count = counts_.find(key); count != counts_.end() && count->second.attempts >= most) {
      throw ApiError(Status::too_many_requests, "There were too many wrong attempts",
                     fmt::format("Try again in {} s.", (count->second.since + period - now) / one_second + 1));
    }
  }
  for (const auto& [key, most] : limits) ++counts_.try_emplace(key, 0, now).first->second.attempts;
}

void AttemptLimit::forgive(const std::string& address, const std::string& user) {
  const std::scoped_lock turn(mutex_);
  const auto limits = limits_on(address, user);
  counts_.erase(limits.front().first);
  for (const auto& [key, most] : limits) {
    if (const auto count = counts_.find(key); count != counts_.end()) --count->second.attempts;
  }
}

}  // namespace penstock::server
