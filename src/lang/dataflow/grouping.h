#pragma once

#include <utility>
#include <vector>

#include "lang/dataflow/binder.h"

namespace penstock::dataflow {

// Gathers the aggregate functions of a step into one node.
class Grouping {
 public:
  // `input` binds over the rows that are grouped.
  explicit Grouping(Binder& input) : input_(input) {}

  Binder& input() { return input_; }
  // The column that holds the key in the node's rows.
  ColumnId add_key(std::string name, Formula key);
  // A call whose formulas are over the input. The same call is computed once.
  ExprPtr add(AggregateCall call);
  // Puts the node after the input's rows.
  void finish() { input_.add_node(std::move(node_)); }

  // These apply to the arguments of aggregate functions.
  std::vector<Variable> variables;
  ExprPtr guard;  // If set, they are NULL in rows for which it does not hold.

 private:
  Binder& input_;
  Aggregate node_;
};

// Gathers the window functions of a step. Each partition is collected in order, and then made into rows again.
class Partitioning {
 public:
  // What is known of each row within its partition, in the order of the array that holds it.
  enum class Fact : uint8_t { row, rank, dense_rank, last_peer, first_neighbour };

  Partitioning(Grouping& grouping, Plan& plan)
      : grouping_(grouping), index_(plan.add_column("index")), facts_(plan.add_column("row")) {}

  ExprPtr index() const { return column(index_); }  // From 0.
  ExprPtr fact(Fact wanted, size_t further = 0) const;
  // An array of just the value in the row that lies `offset` further on; NULL if there is no such row.
  ExprPtr neighbour(ExprPtr value, int64_t offset);
  // Adds the nodes, and defines `row` as each row's record.
  void finish(std::vector<SortKey> order, ColumnId row);

 private:
  Grouping& grouping_;
  ColumnId index_;
  ColumnId facts_;
  std::vector<std::pair<ExprPtr, int64_t>> neighbours_;
};

}  // namespace penstock::dataflow
