#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "plan/nodes.h"

namespace penstock {

// A row pattern as a nondeterministic automaton with no empty moves. Entering a state takes one row.
class Automaton {
 public:
  struct State {
    std::optional<size_t> variable;  // That the row must fit, and is bound to. None for `.`.
    std::vector<uint32_t> next;      // The preferred first: repeats are greedy, and `|` favours its left.
    bool accepts = false;
  };

  // No row leads to this state.
  static constexpr uint32_t start = 0;
  static constexpr size_t max_size = 4096;

  // Throws an authoring Error if the pattern, with its counted repeats written out, has over `max_size` parts.
  explicit Automaton(const Match::Pattern& pattern);

  const State& operator[](uint32_t state) const { return states_[state]; }

 private:
  std::vector<State> states_;
};

}  // namespace penstock
