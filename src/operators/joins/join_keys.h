#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "plan/nodes.h"

namespace penstock {

// The hash of one side's keys: an integer, or NULL in a row that can match nothing.
inline Formula join_hash(std::span<const JoinKey> keys, Formula JoinKey::* side) {
  if (keys.empty()) return {constant(Value::integer(0))};
  std::vector<ExprPtr> values;
  std::string text;
  for (const JoinKey& key : keys) {
    values.push_back((key.*side).expr);
    text += (text.empty() ? "" : ", ") + (key.*side).text;
  }
  return {call("$join_hash", std::move(values)), std::move(text)};
}

}  // namespace penstock
