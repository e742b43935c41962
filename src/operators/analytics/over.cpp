// Ranks, neighbours and aggregates over sorted partitions.

#include <algorithm>
#include <utility>

#include "data/compare.h"
#include "operators/aggregates/accumulator_set.h"
#include "operators/emitter.h"
#include "operators/formulas.h"
#include "operators/intakes.h"
#include "operators/operators.h"

namespace penstock {
namespace {

using Kind = Over::Call::Kind;

// The columns that cross begin with those that are carried over. So do the results, which the calls then follow.
struct OverLayout {
  struct Call {
    const Over::Call* call = nullptr;
    size_t argument = 0;
    BoundCall aggregate;
  };

  OperatorContext context;
  std::vector<ColumnId> carried;
  size_t width = 0;
  std::vector<size_t> partition;
  std::vector<size_t> order;
  std::vector<Call> calls;
  bool holds_partitions = false;  // Otherwise all the calls only count rows.
};

// Computes one aggregate for each row of a partition.
class FrameAggregator {
 public:
  explicit FrameAggregator(const OverLayout::Call& bound)
      : call_(*bound.call),
        accumulators_(members(bound), 0),
        states_(accumulators_.state_size()),
        queues_(accumulators_.queue_size()) {}

  void compute(const Batch& partition, Value* out) {
    if (call_.preceding || call_.following) return compute_moving(partition, out);
    Entry* all = make_state();
    state_of_row_.assign(partition.size, all->payload());
    accumulators_.add(partition, partition.rows, state_of_row_.data());
    std::fill_n(out, partition.size, accumulators_[0].result(all->payload(), *partition.arena));
    release(all);
  }

 private:
  static std::vector<std::unique_ptr<Accumulator>> members(const OverLayout::Call& bound) {
    std::vector<std::unique_ptr<Accumulator>> members;
    members.push_back(make_accumulator(bound.aggregate));
    return members;
  }

  // Each row is a slice in a queue that holds the frame.
  void compute_moving(const Batch& partition, Value* out) {
    state_of_row_.resize(partition.size);
    Entry* room = queues_.make({});
    SliceQueue& queue = *new (room->payload()) SliceQueue();
    accumulators_.start(queue);
    for (Row row = 0, first = 0, next = 0; row < partition.size; ++row) {
      for (; next < partition.size && (next <= row || next - row <= call_.following.value_or(UINT64_MAX)); ++next) {
        Entry* slice = make_state();
        state_of_row_[next] = slice->payload();
        accumulators_.add(partition, partition.rows.subspan(next, 1), state_of_row_.data());
        accumulators_.push(queue, slice);
      }
      for (; row - first > call_.preceding.value_or(UINT64_MAX); ++first) release(accumulators_.pop(queue));
      out[row] = accumulators_[0].total_result(queue.total(), queue.folded(), *partition.arena);
    }
    for (Entry* slice : queue.slices) release(slice);
    accumulators_.discard(queue);
    queues_.release(room);
  }

  Entry* make_state() {
    Entry* state = states_.make({});
    accumulators_.start(state->payload());
    return state;
  }
  void release(Entry* state) {
    accumulators_.discard(state->payload());
    states_.release(state);
  }

  const Over::Call& call_;
  AccumulatorSet accumulators_;
  EntryPool states_;
  EntryPool queues_;
  std::vector<char*> state_of_row_;
};

class OverOperator final : public Operator {
 public:
  explicit OverOperator(std::shared_ptr<const OverLayout> layout)
      : layout_(std::move(layout)),
        emitter_(layout_->carried.size() + layout_->calls.size(), layout_->context.batch_size) {
    for (const OverLayout::Call& bound : layout_->calls) {
      aggregators_.push_back(bound.call->kind == Kind::aggregate ? std::make_unique<FrameAggregator>(bound) : nullptr);
    }
  }

  void push(const Batch& batch, Output& output) override {
    for (const Row row : batch.rows) {
      key_.clear();
      for (const size_t index : layout_->partition) append_group_key(key_, batch.columns[index][row]);
      if (key_.view() != partition_key_.view()) {
        end_partition(output);
        partition_key_.swap(key_);
      }
      if (!layout_->holds_partitions) {
        emit_row(batch, row, output);
        continue;
      }
      held_.put(batch.times[row]);
      held_.put(batch.positions[row]);
      for (const Column column : batch.columns.first(layout_->width)) pack(held_, column[row]);
      if (++held_rows_ == UINT32_MAX) throw Error::failure("A partition has more than 4 billion rows");
    }
    emitter_.flush(output);
  }

  void advance(Time watermark, Output& output) override {
    if (watermark != end_of_time) return;
    end_partition(output);
    emitter_.flush(output);
  }

  void save(Buffer& state) const override {
    state.put(counts_);
    state.put(held_rows_);
    for (const Buffer* bytes : {&partition_key_, &peer_key_, &held_}) {
      state.put(bytes->size());
      state.append(bytes->view());
    }
  }
  void restore(Unpacker& state) override {
    counts_ = state.get<Counts>();
    held_rows_ = state.get<Row>();
    for (Buffer* bytes : {&partition_key_, &peer_key_, &held_}) {
      for (auto size = state.get<size_t>(); size > 0; --size) bytes->put(state.get<char>());
    }
  }

 private:
  struct Counts {
    int64_t row_number = 0;
    int64_t rank = 0;
    int64_t dense_rank = 0;
  };

  void end_partition(Output& output) {
    if (held_rows_ > 0) {
      const Batch partition = unpack_held();
      results_.assign(aggregators_.size(), nullptr);
      for (size_t i = 0; i < aggregators_.size(); ++i) {
        if (!aggregators_[i]) continue;
        results_[i] = arena_.allocate<Value>(partition.size);
        aggregators_[i]->compute(partition, results_[i]);
      }
      for (const Row row : partition.rows) emit_row(partition, row, output);
    }
    held_.clear();
    held_rows_ = 0;
    counts_ = {};
  }

  Batch unpack_held() {
    arena_.reset();
    const size_t size = held_rows_;
    auto* values = arena_.allocate<Value>(size * layout_->width);
    auto* times = arena_.allocate<Time>(size);
    auto* positions = arena_.allocate<Position>(size);
    auto* rows = arena_.allocate<Row>(size);
    Unpacker packed(held_.view());
    for (Row row = 0; row < size; ++row) {
      rows[row] = row;
      times[row] = packed.get<Time>();
      positions[row] = packed.get<Position>();
      for (size_t i = 0; i < layout_->width; ++i) values[i * size + row] = packed.value();
    }
    columns_.clear();
    for (size_t i = 0; i < layout_->width; ++i) columns_.emplace_back(values + i * size);
    return {.size = held_rows_,
            .rows = {rows, size},
            .columns = columns_,
            .times = times,
            .positions = positions,
            .arena = &arena_};
  }

  void count(const Batch& batch, Row row) {
    order_key_.clear();
    for (const size_t index : layout_->order) append_sort_key(order_key_, batch.columns[index][row]);
    if (++counts_.row_number > 1 && order_key_.view() == peer_key_.view()) return;
    peer_key_.swap(order_key_);
    counts_.rank = counts_.row_number;
    ++counts_.dense_rank;
  }

  // For any but a count, the batch is the whole partition.
  Value result(size_t index, const Batch& batch, Row row) const {
    const auto& [call, argument, aggregate] = layout_->calls[index];
    switch (call->kind) {
      case Kind::row_number: return Value::integer(counts_.row_number);
      case Kind::rank: return Value::integer(counts_.rank);
      case Kind::dense_rank: return Value::integer(counts_.dense_rank);
      case Kind::lag: return call->offset <= row ? batch.columns[argument][row - call->offset] : Value();
      case Kind::lead: return call->offset < batch.size - row ? batch.columns[argument][row + call->offset] : Value();
      case Kind::aggregate: break;
    }
    return results_[index][row];
  }

  void emit_row(const Batch& batch, Row row, Output& output) {
    count(batch, row);
    const std::vector<ColumnId>& carried = layout_->carried;
    for (size_t i = 0; i < carried.size(); ++i) emitter_.copy(i, batch.columns[i][row]);
    for (size_t i = 0; i < layout_->calls.size(); ++i) {
      const Value value = result(i, batch, row);
      if (value.is_error()) {
        const std::string reason = failure_reason(subject_of(layout_->calls[i].call->aggregate), value);
        return emitter_.reject_row(batch.positions[row], carried, layout_->context, reason, output);
      }
      emitter_.copy(carried.size() + i, value);
    }
    emitter_.end_row(batch.times[row], batch.positions[row], output);
  }

  std::shared_ptr<const OverLayout> layout_;
  Emitter emitter_;
  std::vector<std::unique_ptr<FrameAggregator>> aggregators_;  // By call; null for other kinds.

  Counts counts_;
  Buffer partition_key_;
  Buffer peer_key_;  // Of the rows that share the latest rank.
  Buffer held_;
  Row held_rows_ = 0;

  Buffer key_;
  Buffer order_key_;
  Arena arena_;
  std::vector<Column> columns_;
  std::vector<Value*> results_;
};

}  // namespace

Exchange make_exchange(const Over& over, const OperatorContext& context) {
  const auto layout = std::make_shared<OverLayout>(context);
  std::vector<ColumnId> defined;
  defined.reserve(over.calls.size());
  for (const Over::Call& call : over.calls) defined.push_back(call.column);
  layout->carried = without(context.node.live, defined);

  std::vector<Formula> values = column_formulas(layout->carried, context.plan);
  layout->partition = take(values, over.partition);
  for (const SortKey& key : over.order) layout->order.push_back(take(values, key.formula));
  for (const Over::Call& call : over.calls) {
    OverLayout::Call& bound = layout->calls.emplace_back(&call);
    if (call.argument.expr) bound.argument = take(values, call.argument);
    if (call.kind == Kind::aggregate) bound.aggregate = bind_call(call.aggregate, values);
    layout->holds_partitions |= call.argument.expr || call.kind == Kind::aggregate;
  }
  layout->width = values.size();

  Exchange exchange{
      .width = values.size(), .order = Exchange::Order::keys, .results = layout->carried, .keeps_emitted_order = true};
  for (size_t i = 0; i < over.partition.size(); ++i) {
    // Values can sort alike and still be of different groups, as 7 and 007 are.
    exchange.sort_keys.push_back({layout->partition[i]});
    exchange.sort_keys.push_back({take(values, converted("$group_key", over.partition[i]))});
  }
  for (size_t i = 0; i < over.order.size(); ++i)
    exchange.sort_keys.push_back({layout->order[i], over.order[i].descending});
  exchange.intakes.push_back({context.node.inputs.front(), std::move(values)});
  exchange.make_operator = [layout] { return std::make_unique<OverOperator>(layout); };
  exchange.results.append_range(defined);
  return exchange;
}

}  // namespace penstock
