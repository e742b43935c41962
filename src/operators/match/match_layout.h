#pragma once

#include <memory>
#include <vector>

#include "operators/match/automaton.h"
#include "operators/operator.h"

namespace penstock {

// A Match node, and where its inputs are among the columns that cross its exchange. Its results are the partition's
// keys, the summaries and the classifier.
struct MatchLayout {
  struct Variable {
    std::vector<size_t> summaries;  // Those that binding a row to it updates.
    // Over the summaries' columns if it depends on earlier rows, else over the columns that cross.
    Formula condition;
    bool reads_history = false;
  };

  const Match& match;
  OperatorContext context;
  Automaton automaton;
  size_t argument_count = 0;      // The first columns that cross are the summaries' arguments.
  std::vector<size_t> arguments;  // For each summary.
  std::vector<size_t> partition;
  std::vector<Variable> variables;
  std::vector<size_t> deciding;  // The summaries that can tell two partial matches apart in a later condition.
  std::vector<ColumnId> summary_ids;
  std::vector<ColumnId> results;
  bool classifies = false;
};

std::unique_ptr<Operator> make_match_operator(std::shared_ptr<const MatchLayout> layout);

}  // namespace penstock
