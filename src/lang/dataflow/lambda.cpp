#include "lang/dataflow/lambda.h"

#include <algorithm>
#include <utility>

namespace penstock::dataflow {
namespace {

constexpr size_t item_width = 3;

class LambdaKernel final : public Kernel {
 public:
  LambdaKernel(std::span<const ExprPtr> bodies, size_t argument_count, LambdaRun run, const CallSite& site)
      : lambda_(bodies, site.constants.size() - argument_count, site.limits),
        run_(std::move(run)),
        arguments_(argument_count),
        workspace_(site.limits) {}

  void run(std::span<const Column> arguments, Rows rows, Value* out, Arena& arena) override {
    for (const Row row : rows) {
      for (size_t i = 0; i < arguments_.size(); ++i) arguments_[i] = arguments[i][row];
      if (const auto error = std::ranges::find_if(arguments_, &Value::is_error); error != arguments_.end()) {
        out[row] = *error;
        continue;
      }
      lambda_.capture(arguments.subspan(arguments_.size()), row);
      out[row] = arguments_.front().is_null() ? Value() : run_(arguments_, lambda_, workspace_.start(arena));
    }
  }

 private:
  Lambda lambda_;
  LambdaRun run_;
  std::vector<Value> arguments_;
  Workspace workspace_;
};

}  // namespace

Lambda::Lambda(std::span<const ExprPtr> bodies, size_t capture_count, const Limits& limits)
    : values_(item_width + capture_count) {
  for (const ExprPtr& body : bodies) bodies_.push_back(make_evaluator(body, limits));
  for (const Value& value : values_) columns_.push_back(Column::constant(&value));
}

void Lambda::capture(std::span<const Column> captures, Row row) {
  for (size_t i = 0; i < captures.size(); ++i) values_[item_width + i] = captures[i][row];
}

Value Lambda::apply(size_t body, const Item& item) {
  static constexpr Row only_row = 0;
  values_[0] = item.value;
  values_[1] = item.index;
  values_[2] = item.other;
  arena_.reset();
  return bodies_[body]->evaluate({.size = 1, .rows = {&only_row, 1}, .columns = columns_, .arena = &arena_})[only_row];
}

LambdaCall::LambdaCall(Binder& binder)
    : item_{column(binder.placeholder()), column(binder.placeholder()), column(binder.placeholder())} {}

ExprPtr LambdaCall::finish(std::string name, std::vector<ExprPtr> arguments, std::vector<ExprPtr> bodies,
                           LambdaRun run) const {
  // All that the bodies read from outside becomes further arguments, and their columns are numbered afresh.
  std::vector<ExprPtr> inputs = {item_.value, item_.index, item_.other};
  const auto renumbered = [&](const ExprPtr& expr) -> ExprPtr {
    if (expr->kind != Expr::Kind::column && expr->kind != Expr::Kind::whole_row) return nullptr;
    const auto known = std::ranges::find_if(inputs, [&](const ExprPtr& input) { return same_expr(*input, *expr); });
    const auto id = static_cast<ColumnId>(known - inputs.begin());
    if (known == inputs.end()) inputs.push_back(expr);
    return column(id);
  };
  for (ExprPtr& body : bodies) body = rewrite(body, renumbered);

  Function function{.name = std::move(name)};
  function.make_kernel = [bodies = std::move(bodies), count = arguments.size(),
                          run = std::move(run)](const CallSite& site) {
    return std::unique_ptr<Kernel>(std::make_unique<LambdaKernel>(bodies, count, run, site));
  };
  arguments.insert(arguments.end(), inputs.begin() + item_width, inputs.end());
  return call(std::make_shared<const Function>(std::move(function)), std::move(arguments));
}

}  // namespace penstock::dataflow
