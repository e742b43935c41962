// The transforms that take each row or leave it.

#include <utility>

#include "operators/formulas.h"
#include "operators/operators.h"

namespace penstock {
namespace {

class StampTransform final : public Transform {
 public:
  StampTransform(const Formula& time, const Limits& limits)
      : time_({call("$event_time", {time.expr}), time.text}, limits) {}

  void push(const Batch& input, Output& output) override {
    Batch batch = input;
    const Column values = time_.evaluate(batch, output);
    auto* times = batch.arena->allocate<Time>(batch.size);
    for (const Row row : batch.rows) times[row] = values[row].as_time();
    batch.times = times;
    output.emit(batch);
  }

 private:
  CheckedFormula time_;
};

class FilterTransform final : public Transform {
 public:
  // all_of converts a condition of any type to a boolean.
  FilterTransform(const Formula& condition, const Limits& limits)
      : condition_({all_of({condition.expr}), condition.text}, limits) {}

  void push(const Batch& input, Output& output) override {
    Batch batch = input;
    const Column passes = condition_.evaluate(batch, output);
    auto* kept = batch.arena->allocate<Row>(batch.rows.size());
    size_t count = 0;
    for (const Row row : batch.rows) {
      kept[count] = row;
      count += passes[row].is_true() ? 1 : 0;
    }
    batch.rows = {kept, count};
    output.emit(batch);
  }

 private:
  CheckedFormula condition_;
};

class ProjectTransform final : public Transform {
 public:
  void add(std::optional<ColumnId> column, const Formula& formula, const Limits& limits) {
    formulas_.emplace_back(column, CheckedFormula(formula, limits));
  }

  void push(const Batch& input, Output& output) override {
    Batch batch = input;
    for (auto& [column, formula] : formulas_) {
      const Column values = formula.evaluate(batch, output);
      if (column) batch.columns[*column] = values;
    }
    output.emit(batch);
  }

 private:
  std::vector<std::pair<std::optional<ColumnId>, CheckedFormula>> formulas_;
};

}  // namespace

std::unique_ptr<Transform> make_transform(const Stamp& stamp, const OperatorContext& context) {
  return std::make_unique<StampTransform>(stamp.time, context.plan.limits);
}

std::unique_ptr<Transform> make_transform(const Filter& filter, const OperatorContext& context) {
  return std::make_unique<FilterTransform>(filter.condition, context.plan.limits);
}

std::unique_ptr<Transform> make_transform(const Project& project, const OperatorContext& context) {
  auto transform = std::make_unique<ProjectTransform>();
  for (const auto& [column, formula] : project.definitions) transform->add(column, formula, context.plan.limits);
  return transform;
}

std::unique_ptr<Transform> make_transform(const Check& check, const OperatorContext& context) {
  auto transform = std::make_unique<ProjectTransform>();
  for (const Formula& formula : check.formulas) transform->add(std::nullopt, formula, context.plan.limits);
  return transform;
}

}  // namespace penstock
