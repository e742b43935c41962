#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "operators/aggregates/accumulator_set.h"
#include "operators/emitter.h"
#include "operators/state/key_table.h"

namespace penstock {

// An Aggregate node, and where its inputs are among the columns that cross its exchange.
struct Aggregation {
  const Aggregate& node;
  OperatorContext context;
  std::vector<ColumnId> key_ids;
  std::vector<size_t> keys;
  std::vector<size_t> session_keys;
  std::vector<BoundCall> calls;
  // With a combiner, the last column. It is NULL in a row of the input, and holds saved states in one that stands for
  // several, which has the time, position and keys of the first of them.
  std::optional<size_t> partial;
};

using AggregationPtr = std::shared_ptr<const Aggregation>;

std::unique_ptr<Combiner> make_aggregate_combiner(AggregationPtr aggregation);
std::unique_ptr<Operator> make_window_operator(AggregationPtr aggregation);
std::unique_ptr<Operator> make_session_operator(AggregationPtr aggregation);

// The payload of a group's entry. Its states follow.
struct Group {
  Time time = end_of_time - 1;  // Of its first row.
  Position position = 0;
  Entry* spelling = nullptr;  // The keys as that row has them, packed, if they differ from the entry's key.
};

// Groups by key and tag. Their user keeps track of them, and releases each.
class GroupTable {
 public:
  explicit GroupTable(const Aggregation& aggregation);

  const AccumulatorSet& accumulators() const { return accumulators_; }
  size_t bytes_in_use() const { return pool_.bytes_in_use() + spellings_.bytes_in_use(); }

  struct Added {
    std::span<Entry* const> groups;  // Those that are new, in the order of their rows.
    size_t heap_bytes;
  };
  // Adds each selected row to the group of its key and its tag; `tags` has one for each. `partial` is the column of
  // saved states, if the batch has one.
  Added add(const Batch& batch, std::span<const int64_t> tags, std::optional<size_t> partial);
  // A group of no rows, and no keys, that is already closed.
  Entry* make_empty();

  // No more rows will find the group.
  void close(Entry* group) { table_.erase(group); }
  void close_all() { table_.clear(); }
  void release(Entry* group);

  // The group's keys as its first row has them.
  static Unpacker keys_of(Entry* group);
  // Orders groups by their first rows, and then by key, so that it does not matter how the rows were combined.
  static bool comes_before(Entry* a, Entry* b);
  static void sort(std::span<Entry*> groups);

  void save(Entry* group, Buffer& state) const;
  Entry* restore(Unpacker& state, int64_t tag, bool open);

 private:
  Entry* make(Key key, int64_t tag);
  void consider_first(Entry* group, const Batch& batch, Row row);

  const Aggregation& aggregation_;
  AccumulatorSet accumulators_;
  KeyEncoder encoder_;
  KeyTable table_;
  EntryPool pool_;
  EntryPool spellings_;
  Buffer spelling_;
  std::vector<char*> states_;
  std::vector<Entry*> created_;
  std::vector<Row> plain_rows_;
};

// Emits the result rows of groups.
class GroupEmitter {
 public:
  GroupEmitter(const Aggregation& aggregation, const AccumulatorSet& accumulators);

  void emit(Entry* group, Time time, Output& output);
  void emit(SliceQueue& queue, Time time, Output& output);
  void flush(Output& output) { emitter_.flush(output); }

 private:
  template <class ResultOf>
  void emit(Entry* first, Time time, Output& output, ResultOf result_of);

  const Aggregation& aggregation_;
  const AccumulatorSet& accumulators_;
  Emitter emitter_;
};

}  // namespace penstock
