#pragma once

#include <string>
#include <vector>

#include "runtime/sink.h"

namespace penstock {

// For a sink that can judge some rows only once they are in order, such as by a unique index.
class RefusingParcel : public Parcel {
 public:
  struct Refusal {
    Position position = 0;
    std::string reason;
    std::string row;  // As a JSON object.
  };

  // The sink's `accept` leaves here the rows that it did not take, and the runtime rejects them.
  std::vector<Refusal> refusals;
};

}  // namespace penstock
