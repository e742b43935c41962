#include <algorithm>
#include <utility>

#include "operators/analytics/analysis.h"
#include "operators/emitter.h"
#include "operators/formulas.h"
#include "operators/intakes.h"
#include "operators/operators.h"

namespace penstock {
namespace {

// The columns that cross begin with those that are carried over. So do the results, which the calls then follow.
struct AnalyticLayout {
  OperatorContext context;
  std::vector<ColumnId> carried;
  std::vector<size_t> partition;
  std::vector<BoundAnalysis> calls;
};

class AnalyticOperator final : public Operator {
 public:
  explicit AnalyticOperator(std::shared_ptr<const AnalyticLayout> layout)
      : layout_(std::move(layout)), encoder_(layout_->partition) {
    for (const BoundAnalysis& call : layout_->calls) analyses_.push_back(make_analysis(call));
  }

  void push(const Batch& input, Output& output) override {
    arena_.reset();
    Batch batch = input;
    batch.arena = &arena_;
    const std::span<const Key> keys = encoder_.encode(batch);
    columns_.assign(batch.columns.begin(), batch.columns.begin() + layout_->carried.size());
    kept_.assign(batch.rows.begin(), batch.rows.end());
    for (size_t i = 0; i < analyses_.size(); ++i) {
      auto* values = arena_.allocate<Value>(batch.size);
      analyses_[i]->compute(batch, keys, values);
      columns_.emplace_back(values);
      std::erase_if(kept_, [&](Row row) {
        if (!values[row].is_error()) return false;
        const std::string reason = failure_reason(subject_of(layout_->calls[i].call.aggregate), values[row]);
        reject_as_fields(batch, row, layout_->carried, layout_->context, reason, output);
        return true;
      });
    }
    batch.columns = columns_;
    batch.rows = kept_;
    if (!kept_.empty()) output.emit(batch);
  }

  void advance(Time watermark, Output& /*output*/) override {
    for (const auto& analysis : analyses_) analysis->expire(watermark);
  }
  void save(Buffer& state) const override {
    for (const auto& analysis : analyses_) analysis->save(state);
  }
  void restore(Unpacker& state) override {
    for (const auto& analysis : analyses_) analysis->restore(state);
  }

 private:
  std::shared_ptr<const AnalyticLayout> layout_;
  KeyEncoder encoder_;
  std::vector<std::unique_ptr<Analysis>> analyses_;
  Arena arena_;
  std::vector<Column> columns_;
  std::vector<Row> kept_;
};

BoundAnalysis bind_analysis(const Analytic::Call& call, std::vector<Formula>& values) {
  using Kind = Analytic::Call::Kind;
  BoundAnalysis bound{.call = call};
  switch (call.kind) {
    case Kind::lag:
    case Kind::last: bound.argument = take(values, call.argument); break;
    case Kind::is_first:
    case Kind::row_number: break;
    case Kind::trailing: bound.aggregate = bind_call(call.aggregate, values); break;
    case Kind::spike_and_dip:
    case Kind::change_point: bound.argument = take(values, converted("$float", call.argument));
  }
  if (call.fallback.expr) bound.fallback = take(values, call.fallback);
  if (call.when.expr) bound.when = take(values, as_condition(call.when));
  return bound;
}

}  // namespace

Exchange make_exchange(const Analytic& analytic, const OperatorContext& context) {
  const auto layout = std::make_shared<AnalyticLayout>(context);
  std::vector<ColumnId> defined;
  defined.reserve(analytic.calls.size());
  for (const Analytic::Call& call : analytic.calls) defined.push_back(call.column);
  layout->carried = by_name(without(context.node.live, defined), context.plan);

  std::vector<Formula> values = column_formulas(layout->carried, context.plan);
  layout->partition = take(values, analytic.partition);
  for (const Analytic::Call& call : analytic.calls) layout->calls.push_back(bind_analysis(call, values));

  Exchange exchange{.width = values.size(), .partition_by = layout->partition, .results = layout->carried};
  if (analytic.as_rows_come) exchange.order = Exchange::Order::arrival;
  exchange.intakes.push_back({context.node.inputs.front(), std::move(values)});
  exchange.make_operator = [layout] { return std::make_unique<AnalyticOperator>(layout); };
  exchange.results.append_range(defined);
  return exchange;
}

}  // namespace penstock
