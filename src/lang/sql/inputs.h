#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lang/sql/context.h"

namespace penstock::sql {

// A script's inputs, with their declared types and their times. Mentions of one input share its nodes.
class Inputs {
 public:
  Inputs(Context& context, const std::vector<NamedRelation>& sources);

  void declare(const TableDeclaration& table);

  // The rows of the input that `mention` names, timed as it says. None if there is no such input.
  std::optional<Relation> read(const TableSource& mention);
  // The same for a mention of a step. Refuses its TIMESTAMP BY unless the step merely passes an input on.
  Relation read_step(const TableSource& mention, const Relation& step);

  std::vector<std::string> names() const;

 private:
  struct Timed {
    Formula time;
    std::vector<Formula> substreams;
    NodeId node = 0;
  };
  struct Input {
    std::string name;
    Relation rows;
    bool is_declared = false;
    std::optional<NodeId> by_arrival;
    std::optional<Timed> by_clause;
  };

  Input* find(std::string_view name);
  Relation timed_by_arrival(Input& input);
  Relation timed_by_clause(Input& input, const TableSource& mention);
  NodeId add_timing(const Input& input, const Timed& timed, const Location& where);
  Formula arrival_time(const Input& input) const;

  Context& context_;
  std::vector<Input> inputs_;
};

}  // namespace penstock::sql
