// Aggregates one thread's rows by slice and key before they cross the exchange.

#include <algorithm>
#include <utility>

#include "operators/aggregates/group_table.h"
#include "operators/aggregates/window_grid.h"

namespace penstock {
namespace {

constexpr size_t max_held_bytes = size_t{6} << 20;
// A combined row costs about as much as this many plain ones.
constexpr uint64_t worthwhile_reduction = 3;
// After a table that was not worthwhile, this many times its rows pass uncombined; twice as many if the next is not.
constexpr uint64_t shortest_rest = 8;
constexpr uint64_t longest_rest = 64;

class AggregateCombiner final : public Combiner {
 public:
  explicit AggregateCombiner(AggregationPtr aggregation)
      : aggregation_(std::move(aggregation)),
        partial_(*aggregation_->partial),
        grid_(aggregation_->node.window),
        groups_(*aggregation_),
        emitter_(partial_ + 1, aggregation_->context.batch_size) {}
  ~AggregateCombiner() override {
    for (Entry* group : held_) groups_.release(group);
  }

  void push(const Batch& batch, Output& output) override {
    if (rows_to_pass_ > 0) return pass(batch, output);
    const GroupTable::Added added = groups_.add(batch, grid_.slices(batch), std::nullopt);
    for (Entry* group : added.groups) held_.push(group);
    heap_bytes_ += added.heap_bytes;
    rows_held_ += batch.rows.size();
    if (groups_.bytes_in_use() + heap_bytes_ < max_held_bytes) return;

    const bool worthwhile = rows_held_ >= held_.size() * worthwhile_reduction;
    rest_ = worthwhile ? 0 : std::clamp(rest_ * 2, shortest_rest, longest_rest);
    rows_to_pass_ = rest_ * rows_held_;
    flush(output);
  }

  void flush(Output& output) override {
    groups_.close_all();
    while (!held_.empty()) {
      Entry* group = held_.pop();
      emit(group, output);
      groups_.release(group);
    }
    emitter_.flush(output);
    rows_held_ = heap_bytes_ = 0;
  }

 private:
  void pass(Batch batch, Output& output) {
    static constexpr Value no_states;
    rows_to_pass_ -= std::min<uint64_t>(rows_to_pass_, batch.rows.size());
    columns_.assign(batch.columns.begin(), batch.columns.begin() + partial_);
    columns_.push_back(Column::constant(&no_states));
    batch.columns = columns_;
    output.emit(batch);
  }

  void emit(Entry* group, Output& output) {
    for (size_t i = 0; i < partial_; ++i) emitter_.set(i, Value());
    Unpacker keys = GroupTable::keys_of(group);
    for (const size_t key : aggregation_->keys) emitter_.copy(key, keys.value());
    saved_.resize(0);
    groups_.accumulators().save(group->payload(), saved_);
    emitter_.copy(partial_, Value::text(saved_.view()));
    emitter_.end_row(group->as<Group>().time, group->as<Group>().position, output);
  }

  AggregationPtr aggregation_;
  size_t partial_;
  WindowGrid grid_;
  GroupTable groups_;
  EntryList held_;
  Emitter emitter_;
  Buffer saved_;
  std::vector<Column> columns_;
  size_t heap_bytes_ = 0;
  uint64_t rows_held_ = 0;
  uint64_t rest_ = 0;
  uint64_t rows_to_pass_ = 0;
};

}  // namespace

std::unique_ptr<Combiner> make_aggregate_combiner(AggregationPtr aggregation) {
  return std::make_unique<AggregateCombiner>(std::move(aggregation));
}

}  // namespace penstock
