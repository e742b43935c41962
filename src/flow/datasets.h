#pragma once

#include <vector>

#include "flow/flow.h"

// What several inputs and outputs share: connections within a flow, and datasets between flows.
namespace penstock::flow {

struct Connection {
  enum class Type : uint8_t { file };

  Type type{};
  Text folder;

  static Options<Connection> options();
};

// The stage's options, with those of its `dataset` and `connection` in the place of these keys.
Item with_shared_options(Item stage, Role role, const std::vector<Named<Connection>>& connections, Flow& flow,
                         FileSystem& files);

template <>
inline constexpr Choices<Connection::Type> choices<Connection::Type> = {{"file", Connection::Type::file}};

}  // namespace penstock::flow
