#include "operators/analytics/analysis.h"

#include <algorithm>
#include <utility>

#include "operators/aggregates/accumulator_set.h"
#include "operators/analytics/detectors.h"
#include "operators/emitter.h"
#include "operators/state/fifo.h"
#include "operators/state/partitions.h"

namespace penstock {
namespace {

using Kind = Analytic::Call::Kind;

// LAG and LAST. A partition lists its latest values, each packed as the key of an entry tagged with its time.
class LagAnalysis final : public Analysis {
 public:
  explicit LagAnalysis(const BoundAnalysis& bound)
      : bound_(bound), includes_row_(bound.call.kind == Kind::last), depth_(includes_row_ ? 1 : bound.call.count) {}

  void compute(const Batch& batch, std::span<const Key> keys, Value* out) override {
    for (size_t i = 0; i < keys.size(); ++i) {
      const Row row = batch.rows[i];
      const Time time = batch.times[row];
      expire(time);
      const bool qualifies = bound_.qualifies(batch, row);
      EntryList* history =
          qualifies ? &partitions_.renew(keys[i], bound_.reach(time)).first : partitions_.find(keys[i]);
      while (history != nullptr && !history->empty() && bound_.reach(history->oldest()->tag) < time) {
        pool_.release(history->pop());
      }

      const Value value = batch.columns[bound_.argument][row];
      if (qualifies && includes_row_) {
        out[row] = value;
      } else if (history != nullptr && history->size() == depth_) {
        out[row] = copied_to(*batch.arena, Unpacker(history->oldest()->key().bytes).value());
      } else {
        out[row] = bound_.fallback ? batch.columns[*bound_.fallback][row] : Value();
      }
      if (qualifies) remember(*history, value, time);
    }
  }

  void expire(Time now) override {
    partitions_.expire(now, [&](const EntryList& history) {
      for (Entry* entry : history) pool_.release(entry);
    });
  }

  void save(Buffer& state) const override {
    partitions_.save(state, [&](const EntryList& history) {
      state.put(history.size());
      for (const Entry* entry : history) {
        state.append(entry->key().bytes);
        state.put(entry->tag);
      }
    });
  }
  void restore(Unpacker& state) override {
    partitions_.restore(state, [&](EntryList& history) {
      for (auto count = state.get<uint64_t>(); count > 0; --count) {
        const Value value = state.value();
        remember(history, value, state.get<Time>());
      }
    });
  }

 private:
  void remember(EntryList& history, Value value, Time time) {
    packed_.clear();
    pack(packed_, value);
    history.push(pool_.make({packed_.view()}, time));
    if (history.size() > depth_) pool_.release(history.pop());
  }

  const BoundAnalysis& bound_;
  bool includes_row_;
  uint64_t depth_;
  EntryPool pool_;
  Partitions<EntryList> partitions_;
  Buffer packed_;
};

// A partition exists from its first qualifying row to the end of that row's interval.
class FirstAnalysis final : public Analysis {
 public:
  explicit FirstAnalysis(const BoundAnalysis& bound) : bound_(bound) {}

  void compute(const Batch& batch, std::span<const Key> keys, Value* out) override {
    Time end = -1;
    for (size_t i = 0; i < keys.size(); ++i) {
      const Row row = batch.rows[i];
      if (batch.times[row] > end) {
        expire(batch.times[row]);
        end = round_up(batch.times[row], bound_.call.duration);
      }
      out[row] = Value::integer(bound_.qualifies(batch, row) && partitions_.renew(keys[i], end).second ? 1 : 0);
    }
  }
  void expire(Time now) override { partitions_.expire(now); }
  void save(Buffer& state) const override {
    partitions_.save(state, [](Seen /*seen*/) {});
  }
  void restore(Unpacker& state) override {
    partitions_.restore(state, [](Seen /*seen*/) {});
  }

 private:
  struct Seen {};

  const BoundAnalysis& bound_;
  Partitions<Seen> partitions_;
};

// Counts all the rows from 1. Its node has no partitions.
class RowNumbering final : public Analysis {
 public:
  void compute(const Batch& batch, std::span<const Key> /*keys*/, Value* out) override {
    for (const Row row : batch.rows) out[row] = Value::integer(++count_);
  }
  void expire(Time /*now*/) override {}
  void save(Buffer& state) const override { state.put(count_); }
  void restore(Unpacker& state) override { count_ = state.get<int64_t>(); }

 private:
  int64_t count_ = 0;
};

// Each qualifying row is a slice, tagged with its time, in its partition's queue.
class TrailingAnalysis final : public Analysis {
 public:
  explicit TrailingAnalysis(const BoundAnalysis& bound)
      : bound_(bound),
        accumulators_(only(make_accumulator(bound.aggregate)), 0),
        pool_(accumulators_.state_size()),
        partitions_(accumulators_.queue_size()) {}
  ~TrailingAnalysis() override { TrailingAnalysis::expire(end_of_time); }

  void compute(const Batch& batch, std::span<const Key> keys, Value* out) override {
    EntryList waiting = make_slices(batch);
    for (size_t i = 0; i < keys.size(); ++i) {
      const Row row = batch.rows[i];
      const Time time = batch.times[row];
      expire(time);
      SliceQueue* queue = bound_.qualifies(batch, row) ? &enqueue(keys[i], waiting.pop()) : partitions_.find(keys[i]);
      if (queue == nullptr) {
        Entry* nothing = make_slice(time);
        out[row] = accumulators_[0].result(nothing->payload(), *batch.arena);
        release(nothing);
        continue;
      }
      // The newest slice stays: a partition with none in reach has expired.
      while (bound_.reach(queue->slices.oldest()->tag) < time) release(accumulators_.pop(*queue));
      out[row] = accumulators_[0].total_result(queue->total(), queue->folded(), *batch.arena);
    }
  }

  void expire(Time now) override {
    partitions_.expire(now, [&](SliceQueue& queue) {
      for (Entry* slice : queue.slices) release(slice);
      accumulators_.discard(queue);
    });
  }

  void save(Buffer& state) const override {
    partitions_.save(state, [&](const SliceQueue& queue) {
      accumulators_.save(queue, state, [&](Entry* slice) {
        state.put(slice->tag);
        accumulators_.save(slice->payload(), state);
      });
    });
  }
  void restore(Unpacker& state) override {
    partitions_.restore(state, [&](SliceQueue& queue) {
      accumulators_.start(queue);
      accumulators_.restore(queue, state, [&] {
        Entry* slice = make_slice(state.get<Time>());
        accumulators_.absorb(slice->payload(), state);
        return slice;
      });
    });
  }

 private:
  static std::vector<std::unique_ptr<Accumulator>> only(std::unique_ptr<Accumulator> member) {
    std::vector<std::unique_ptr<Accumulator>> members;
    members.push_back(std::move(member));
    return members;
  }

  Entry* make_slice(Time time) {
    Entry* slice = pool_.make({}, time);
    accumulators_.start(slice->payload());
    return slice;
  }
  void release(Entry* slice) {
    accumulators_.discard(slice->payload());
    pool_.release(slice);
  }

  EntryList make_slices(const Batch& batch) {
    EntryList slices;
    rows_.clear();
    states_.resize(batch.size);
    for (const Row row : batch.rows) {
      if (!bound_.qualifies(batch, row)) continue;
      slices.push(make_slice(batch.times[row]));
      states_[row] = slices.newest()->payload();
      rows_.push_back(row);
    }
    accumulators_.add(batch, rows_, states_.data());
    return slices;
  }

  SliceQueue& enqueue(Key key, Entry* slice) {
    const auto [queue, is_new] = partitions_.renew(key, bound_.reach(slice->tag));
    if (is_new) accumulators_.start(queue);
    accumulators_.push(queue, slice);
    return queue;
  }

  const BoundAnalysis& bound_;
  AccumulatorSet accumulators_;
  EntryPool pool_;
  Partitions<SliceQueue> partitions_;
  std::vector<Row> rows_;
  std::vector<char*> states_;
};

// Both detectors. Every row with a value is judged, but only those that qualify are learned from.
class AnomalyAnalysis final : public Analysis {
 public:
  explicit AnomalyAnalysis(const BoundAnalysis& bound) : bound_(bound) {}

  void compute(const Batch& batch, std::span<const Key> keys, Value* out) override {
    for (size_t i = 0; i < keys.size(); ++i) {
      const Row row = batch.rows[i];
      const Value value = batch.columns[bound_.argument][row];
      out[row] = Value();
      if (value.is_null()) continue;
      const Finding finding = judge(keys[i], batch.times[row], value.as_real(), bound_.qualifies(batch, row));
      record_.add("IsAnomaly", Value::integer(finding.is_anomaly ? 1 : 0));
      record_.add("Score", Value::real(finding.score));
      out[row] = record_.finish_record(*batch.arena);
    }
  }

  void expire(Time now) override { partitions_.expire(now); }

  void save(Buffer& state) const override {
    partitions_.save(state, [&](const Model& model) {
      state.put(model.change);
      state.put(model.values.size());
      for (uint64_t serial = model.values.first(); serial < model.values.next(); ++serial) {
        state.put(model.times[serial]);
        state.put(model.values[serial]);
      }
    });
  }
  void restore(Unpacker& state) override {
    partitions_.restore(state, [&](Model& model) {
      model.change = state.get<ChangeDetector>();
      for (auto count = state.get<size_t>(); count > 0; --count) {
        model.times.push(state.get<Time>());
        model.values.push(state.get<double>());
      }
    });
  }

 private:
  struct Model {
    Fifo<Time> times;
    Fifo<double> values;
    ChangeDetector change;

    void keep_latest(uint64_t count) {
      times.drop_before(times.next() - std::min(count, times.size()));
      values.drop_before(times.first());
    }
  };

  Finding judge(Key key, Time time, double value, bool learns) {
    expire(time);
    Model untrained;
    Model* found = learns ? &partitions_.renew(key, bound_.reach(time)).first : partitions_.find(key);
    Model& model = found != nullptr ? *found : untrained;
    while (!model.times.empty() && bound_.reach(model.times.front()) < time) model.keep_latest(model.times.size() - 1);

    const std::span<const double> history(model.values.begin(), model.values.end());
    const bool seeks_change = bound_.call.kind == Kind::change_point;
    ChangeDetector change = model.change;
    const Finding finding = seeks_change ? change.judge(bound_.call, history, value)
                                         : detect_spike_or_dip(bound_.call, history, value, scratch_);
    if (learns) {
      model.times.push(time);
      model.values.push(value);
      model.keep_latest(bound_.call.count);
      if (seeks_change && finding.is_anomaly) model.keep_latest(change.restart());
      model.change = change;
    }
    return finding;
  }

  const BoundAnalysis& bound_;
  Partitions<Model> partitions_;
  NestedBuilder record_;
  std::vector<double> scratch_;
};

}  // namespace

std::unique_ptr<Analysis> make_analysis(const BoundAnalysis& bound) {
  switch (bound.call.kind) {
    case Kind::lag:
    case Kind::last: return std::make_unique<LagAnalysis>(bound);
    case Kind::is_first: return std::make_unique<FirstAnalysis>(bound);
    case Kind::row_number: return std::make_unique<RowNumbering>();
    case Kind::trailing: return std::make_unique<TrailingAnalysis>(bound);
    case Kind::spike_and_dip:
    case Kind::change_point: break;
  }
  return std::make_unique<AnomalyAnalysis>(bound);
}

}  // namespace penstock
