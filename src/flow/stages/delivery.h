#pragma once

#include "flow/options.h"

namespace penstock::flow {

// Of an output that can either commit with each checkpoint, or send at once.
enum class Delivery : uint8_t { exactly_once, at_least_once };

template <>
inline constexpr Choices<Delivery> choices<Delivery> = {{"exactly_once", Delivery::exactly_once},
                                                        {"at_least_once", Delivery::at_least_once}};

}  // namespace penstock::flow
