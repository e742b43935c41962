#include "operators/aggregates/group_table.h"

#include <algorithm>
#include <tuple>

#include "operators/formulas.h"

namespace penstock {
namespace {

// One for each call. A group of the whole input has one more, for the time to stamp it with.
std::vector<std::unique_ptr<Accumulator>> make_accumulators(const Aggregation& aggregation) {
  std::vector<std::unique_ptr<Accumulator>> members;
  members.reserve(aggregation.calls.size() + 1);
  for (const BoundCall& call : aggregation.calls) members.push_back(make_accumulator(call));
  if (aggregation.node.window.kind == Window::Kind::whole_input) members.push_back(make_latest_time_accumulator());
  return members;
}

std::string_view spelling_of(Entry* group) {
  const Entry* spelling = group->as<Group>().spelling;
  return (spelling != nullptr ? spelling : group)->key().bytes;
}

}  // namespace

GroupTable::GroupTable(const Aggregation& aggregation)
    : aggregation_(aggregation),
      accumulators_(make_accumulators(aggregation), sizeof(Group)),
      encoder_(aggregation.keys),
      pool_(accumulators_.state_size()) {}

GroupTable::Added GroupTable::add(const Batch& batch, std::span<const int64_t> tags, std::optional<size_t> partial) {
  const std::span<const Key> keys = encoder_.encode(batch);
  if (states_.size() < batch.size) states_.resize(batch.size);
  char** states = states_.data();
  created_.clear();
  for (size_t i = 0; i < keys.size(); ++i) {
    const Row row = batch.rows[i];
    Entry* entry = table_.find(keys[i], tags[i]);
    if (entry == nullptr) [[unlikely]] {
      entry = created_.emplace_back(make(keys[i], tags[i]));
      table_.insert(entry);
    }
    const auto& group = entry->as<Group>();
    const Time time = batch.times[row];
    if (time < group.time + int{batch.positions[row] <= group.position}) [[unlikely]]
      consider_first(entry, batch, row);
    states[row] = entry->payload();
  }

  Rows rows = batch.rows;
  if (partial) {
    plain_rows_.clear();
    for (const Row row : rows) {
      const Value saved = batch.columns[*partial][row];
      if (saved.is_null()) {
        plain_rows_.push_back(row);
      } else {
        Unpacker unpacker(saved.bytes());
        accumulators_.absorb(states[row], unpacker);
      }
    }
    rows = plain_rows_;
  }
  return {created_, accumulators_.add(batch, rows, states)};
}

void GroupTable::consider_first(Entry* group, const Batch& batch, Row row) {
  spelling_.resize(0);
  for (const size_t key : aggregation_.keys) pack(spelling_, batch.columns[key][row]);
  const std::string_view spelling = spelling_.view();

  auto& first = group->as<Group>();
  // Rows made from one record share a time and position, and may still spell a key in two ways.
  const bool tied = first.time == batch.times[row] && first.position == batch.positions[row];
  if (tied && spelling >= spelling_of(group).substr(0, spelling.size())) return;
  if (first.spelling != nullptr) spellings_.release(first.spelling);
  first = {batch.times[row], batch.positions[row],
           group->key().bytes.starts_with(spelling) ? nullptr : spellings_.make({spelling})};
}

Entry* GroupTable::make(Key key, int64_t tag) {
  Entry* group = pool_.make(key, tag);
  new (group->payload()) Group();
  accumulators_.start(group->payload());
  return group;
}

Entry* GroupTable::make_empty() { return make({}, 0); }

void GroupTable::release(Entry* group) {
  if (Entry* spelling = group->as<Group>().spelling) spellings_.release(spelling);
  accumulators_.discard(group->payload());
  pool_.release(group);
}

Unpacker GroupTable::keys_of(Entry* group) { return Unpacker(spelling_of(group)); }

bool GroupTable::comes_before(Entry* a, Entry* b) {
  const auto rank = [](Entry* entry) {
    return std::tuple(entry->as<Group>().time, entry->as<Group>().position, entry->key().bytes);
  };
  return rank(a) < rank(b);
}

void GroupTable::sort(std::span<Entry*> groups) {
  if (!std::ranges::is_sorted(groups, comes_before)) std::ranges::sort(groups, comes_before);
}

void GroupTable::save(Entry* group, Buffer& state) const {
  const auto& first = group->as<Group>();
  save_key(group->key(), state);
  state.put(first.time);
  state.put(first.position);
  pack_bytes(state, first.spelling != nullptr ? first.spelling->key().bytes : "");
  accumulators_.save(group->payload(), state);
}

Entry* GroupTable::restore(Unpacker& state, int64_t tag, bool open) {
  Entry* group = make(restore_key(state), tag);
  auto& first = group->as<Group>();
  first.time = state.get<Time>();
  first.position = state.get<Position>();
  if (const std::string_view spelling = state.bytes(); !spelling.empty()) first.spelling = spellings_.make({spelling});
  accumulators_.absorb(group->payload(), state);
  if (open) table_.insert(group);
  return group;
}

GroupEmitter::GroupEmitter(const Aggregation& aggregation, const AccumulatorSet& accumulators)
    : aggregation_(aggregation),
      accumulators_(accumulators),
      emitter_(aggregation.keys.size() + aggregation.calls.size(), aggregation.context.batch_size) {}

template <class ResultOf>
void GroupEmitter::emit(Entry* first, Time time, Output& output, ResultOf result_of) {
  const size_t key_count = aggregation_.keys.size();
  const Position position = first->as<Group>().position;
  Unpacker keys = GroupTable::keys_of(first);
  for (size_t i = 0; i < key_count; ++i) emitter_.copy(i, keys.value());
  for (size_t i = 0; i < aggregation_.calls.size(); ++i) {
    const Value result = result_of(accumulators_[i]);
    if (result.is_error()) [[unlikely]] {
      const std::string reason = failure_reason(subject_of(*aggregation_.calls[i].call), result);
      return emitter_.reject_row(position, aggregation_.key_ids, aggregation_.context, reason, output);
    }
    emitter_.set(key_count + i, result);
  }
  emitter_.end_row(time, position, output);
}

void GroupEmitter::emit(Entry* group, Time time, Output& output) {
  if (aggregation_.node.window.kind == Window::Kind::whole_input) {
    const Value latest = accumulators_[aggregation_.calls.size()].result(group->payload(), emitter_.arena());
    time = latest.is_null() ? aggregation_.context.run_start : latest.as_time();
  }
  emit(group, time, output, [&](Accumulator& each) { return each.result(group->payload(), emitter_.arena()); });
}

void GroupEmitter::emit(SliceQueue& queue, Time time, Output& output) {
  emit(queue.slices.oldest(), time, output,
       [&](Accumulator& each) { return each.total_result(queue.total(), queue.folded(), emitter_.arena()); });
}

}  // namespace penstock
