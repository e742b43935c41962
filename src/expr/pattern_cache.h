#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/arena.h"
#include "base/error.h"
#include "data/convert.h"
#include "expr/function.h"

namespace penstock {

// Prepares each pattern that a call meets once, be it constant or one of a few that rows bring. For one thread.
template <class Prepared>
class PatternCache {
 public:
  // `prepare` throws an authoring Error for a bad pattern.
  explicit PatternCache(std::function<Prepared(std::string_view)> prepare) : prepare_(std::move(prepare)) {}
  // Also passes that Error on now, if the call's argument at `index` is such a constant.
  PatternCache(const CallSite& site, size_t index, std::function<Prepared(std::string_view)> prepare)
      : PatternCache(std::move(prepare)) {
    if (index >= site.constants.size() || !site.constants[index]) return;
    Arena arena;
    const Value pattern = to_text(*site.constants[index], arena);
    if (pattern.has_bytes()) known_.emplace(pattern.bytes(), prepare_(pattern.bytes()));
  }

  // Null for a bad pattern. Valid until the next call.
  Prepared* find(std::string_view pattern) {
    if (latest_ == nullptr || latest_->first != pattern) [[unlikely]]
      latest_ = &look_up(pattern);
    return latest_->second ? &*latest_->second : nullptr;
  }

 private:
  static constexpr size_t capacity = 256;
  static constexpr size_t max_bytes = size_t{1} << 20;
  using Known = std::map<std::string, std::optional<Prepared>, std::less<>>;

  Known::value_type& look_up(std::string_view pattern) {
    if (const auto found = known_.find(pattern); found != known_.end()) return *found;
    if (known_.size() == capacity || bytes_ > max_bytes) {
      known_.clear();
      bytes_ = 0;
    }
    bytes_ += pattern.size();
    try {
      return *known_.emplace(pattern, prepare_(pattern)).first;
    } catch (const Error&) {
      return *known_.emplace(pattern, std::nullopt).first;
    }
  }

  std::function<Prepared(std::string_view)> prepare_;
  Known known_;
  size_t bytes_ = 0;
  Known::value_type* latest_ = nullptr;
};

}  // namespace penstock
