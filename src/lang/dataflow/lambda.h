#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "expr/evaluator.h"
#include "expr/workspace.h"
#include "lang/dataflow/binder.h"

// Functions that take expressions as arguments, and compute them for each item of an array, map or row.
namespace penstock::dataflow {

// What a body's variables stand for, one item at a time.
template <class T>
struct ItemOf {
  T value{};
  T index{};
  T other{};  // A key, a name, a running total, or the item to compare with.
};
using Item = ItemOf<Value>;

// The bodies of one call, for one thread.
class Lambda {
 public:
  Lambda(std::span<const ExprPtr> bodies, size_t capture_count, const Limits& limits);

  // Sets what the bodies read from the row around them.
  void capture(std::span<const Column> captures, Row row);
  // The result lasts until the next call.
  Value apply(size_t body, const Item& item);
  size_t body_count() const { return bodies_.size(); }

 private:
  std::vector<std::unique_ptr<Evaluator>> bodies_;
  std::vector<Value> values_;  // The item's three, then the captures.
  std::vector<Column> columns_;
  Arena arena_;
};

// Computes a call for one row from its ordinary arguments, of which the first is not NULL and none is an error.
using LambdaRun = std::function<Value(std::span<const Value> arguments, Lambda& lambda, Workspace& out)>;

// Binds one call of such a function.
class LambdaCall {
 public:
  explicit LambdaCall(Binder& binder);

  // For the bodies' variables.
  const ItemOf<ExprPtr>& item() const { return item_; }
  ExprPtr finish(std::string name, std::vector<ExprPtr> arguments, std::vector<ExprPtr> bodies, LambdaRun run) const;

 private:
  ItemOf<ExprPtr> item_;
};

}  // namespace penstock::dataflow
