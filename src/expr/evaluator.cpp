#include "expr/evaluator.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "data/convert.h"
#include "data/nested.h"
#include "data/row_assembler.h"

namespace penstock {
namespace {

Value as_condition(Value value) { return value.type() == Type::boolean ? value : to_boolean(value); }

CallSite call_site(const Expr& call, const Limits& limits) {
  CallSite site{.limits = limits};
  for (const ExprPtr& argument : call.arguments) {
    const bool known = argument->kind == Expr::Kind::constant;
    site.constants.push_back(known ? std::optional(argument->constant.get()) : std::nullopt);
  }
  return site;
}

class ConstantEvaluator final : public Evaluator {
 public:
  explicit ConstantEvaluator(ExprPtr expr) : expr_(std::move(expr)), value_(expr_->constant.get()) {}
  Column evaluate(const Batch& /*batch*/, Rows /*rows*/) override { return Column::constant(&value_); }

 private:
  ExprPtr expr_;
  Value value_;
};

class ColumnEvaluator final : public Evaluator {
 public:
  explicit ColumnEvaluator(ColumnId id) : id_(id) {}
  Column evaluate(const Batch& batch, Rows /*rows*/) override { return batch.columns[id_]; }

 private:
  ColumnId id_;
};

// The kinds that compute a new column, perhaps from others.
class ComputingEvaluator : public Evaluator {
 public:
  ComputingEvaluator(const Expr& expr, const Limits& limits) {
    for (const ExprPtr& argument : expr.arguments) arguments_.push_back(make_evaluator(argument, limits));
  }
  Column evaluate(const Batch& batch, Rows rows) final {
    auto* out = batch.arena->allocate<Value>(batch.size);
    compute(batch, rows, out);
    return Column(out);
  }

 protected:
  virtual void compute(const Batch& batch, Rows rows, Value* out) = 0;
  std::span<const std::unique_ptr<Evaluator>> arguments() const { return arguments_; }

 private:
  std::vector<std::unique_ptr<Evaluator>> arguments_;
};

class EventTimeEvaluator final : public ComputingEvaluator {
 public:
  using ComputingEvaluator::ComputingEvaluator;

 protected:
  void compute(const Batch& batch, Rows rows, Value* out) override {
    for (const Row row : rows) out[row] = checked_time(batch.times[row]);
  }
};

class WholeRowEvaluator final : public ComputingEvaluator {
 public:
  WholeRowEvaluator(const Expr& expr, const Limits& limits)
      : ComputingEvaluator(expr, limits), assembler_(expr.shape) {}

 protected:
  void compute(const Batch& batch, Rows rows, Value* out) override {
    for (const Row row : rows) {
      const std::span<const Value> values = assembler_.assemble(batch, row);
      for (size_t i = 0; i < values.size(); ++i) record_.add(assembler_.header()->names()[i], values[i]);
      out[row] = record_.finish_record(*batch.arena);
    }
  }

 private:
  RowAssembler assembler_;
  NestedBuilder record_;
};

class CallEvaluator final : public ComputingEvaluator {
 public:
  CallEvaluator(const Expr& expr, const Limits& limits)
      : ComputingEvaluator(expr, limits), kernel_(expr.function->make_kernel(call_site(expr, limits))) {}

 protected:
  void compute(const Batch& batch, Rows rows, Value* out) override {
    columns_.clear();
    for (const auto& argument : arguments()) columns_.push_back(argument->evaluate(batch, rows));
    kernel_->run(columns_, rows, out, *batch.arena);
  }

 private:
  std::unique_ptr<Kernel> kernel_;
  std::vector<Column> columns_;
};

// AND, which FALSE decides, and OR, which TRUE decides.
class ConnectiveEvaluator final : public ComputingEvaluator {
 public:
  ConnectiveEvaluator(const Expr& expr, const Limits& limits)
      : ComputingEvaluator(expr, limits), decider_(expr.kind == Expr::Kind::any_of) {}

 protected:
  void compute(const Batch& batch, Rows rows, Value* out) override {
    for (const Row row : rows) out[row] = Value::boolean(!decider_);
    auto* undecided = batch.arena->allocate<Row>(rows.size());
    for (const auto& argument : arguments()) {
      if (rows.empty()) break;
      const Column values = argument->evaluate(batch, rows);
      size_t count = 0;
      for (const Row row : rows) {
        const Value value = as_condition(values[row]);
        const bool known = value.type() == Type::boolean;
        const bool decides = known && value.is_true() == decider_;
        if (decides || (!known && !out[row].is_error())) out[row] = value;
        undecided[count] = row;
        count += decides ? 0 : 1;
      }
      rows = {undecided, count};
    }
  }

 private:
  bool decider_;
};

class ChoiceEvaluator final : public ComputingEvaluator {
 public:
  using ComputingEvaluator::ComputingEvaluator;

 protected:
  void compute(const Batch& batch, Rows rows, Value* out) override {
    const auto give = [&](Evaluator& result, Rows to) {
      if (to.empty()) return;
      const Column values = result.evaluate(batch, to);
      for (const Row row : to) out[row] = values[row];
    };
    auto* undecided = batch.arena->allocate<Row>(rows.size());
    auto* chosen = batch.arena->allocate<Row>(rows.size());
    for (size_t i = 0; i + 1 < arguments().size() && !rows.empty(); i += 2) {
      const Column conditions = arguments()[i]->evaluate(batch, rows);
      size_t undecided_count = 0;
      size_t chosen_count = 0;
      for (const Row row : rows) {
        const Value condition = as_condition(conditions[row]);
        if (condition.is_error()) {
          out[row] = condition;
        } else if (condition.is_true()) {
          chosen[chosen_count++] = row;
        } else {
          undecided[undecided_count++] = row;
        }
      }
      give(*arguments()[i + 1], {chosen, chosen_count});
      rows = {undecided, undecided_count};
    }
    give(*arguments().back(), rows);
  }
};

std::string describe_arity(const Function& function) {
  if (function.max_arguments == SIZE_MAX) return fmt::format("at least {}", function.min_arguments);
  if (function.max_arguments == function.min_arguments) return std::to_string(function.min_arguments);
  return fmt::format("{} to {}", function.min_arguments, function.max_arguments);
}

}  // namespace

std::unique_ptr<Evaluator> make_evaluator(const ExprPtr& expr, const Limits& limits) {
  switch (expr->kind) {
    case Expr::Kind::constant: return std::make_unique<ConstantEvaluator>(expr);
    case Expr::Kind::column: return std::make_unique<ColumnEvaluator>(expr->column);
    case Expr::Kind::event_time: return std::make_unique<EventTimeEvaluator>(*expr, limits);
    case Expr::Kind::whole_row: return std::make_unique<WholeRowEvaluator>(*expr, limits);
    case Expr::Kind::call: return std::make_unique<CallEvaluator>(*expr, limits);
    case Expr::Kind::all_of:
    case Expr::Kind::any_of: return std::make_unique<ConnectiveEvaluator>(*expr, limits);
    case Expr::Kind::choice: break;
  }
  return std::make_unique<ChoiceEvaluator>(*expr, limits);
}

void check_argument_count(const Function& function, size_t count) {
  if (count >= function.min_arguments && count <= function.max_arguments) return;
  throw Error::authoring(fmt::format("{} takes {} argument{}, not {}", function.name, describe_arity(function),
                                     function.min_arguments == 1 && function.max_arguments == 1 ? "" : "s", count),
                         {}, fmt::format("Write {}.", function.info.signature));
}

ExprPtr checked_call(FunctionPtr function, std::vector<ExprPtr> arguments, const Limits& limits) {
  check_argument_count(*function, arguments.size());
  ExprPtr result = call(std::move(function), std::move(arguments));
  const CallSite site = call_site(*result, limits);
  const std::unique_ptr<Kernel> kernel = result->function->make_kernel(site);
  if (result->function->info.varies) return result;

  std::vector<Column> constants;
  for (const std::optional<Value>& argument : site.constants) {
    if (!argument) return result;
    constants.push_back(Column::constant(&*argument));
  }
  Arena arena;
  const Row only_row = 0;
  Value value;
  kernel->run(constants, {&only_row, 1}, &value, arena);
  // A failure is left for the rows that reach it: it may stand in a branch that none takes.
  return value.is_error() ? result : constant(value);
}

}  // namespace penstock
