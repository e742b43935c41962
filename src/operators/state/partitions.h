#pragma once

#include <memory>
#include <utility>

#include "operators/state/key_table.h"

namespace penstock {

// A `State` for each key, which is freed once time passes its expiry. Expiries must be set in ascending order, which
// makes the order of last use the order to free in.
template <class State>
class Partitions {
 public:
  // Each state has `size` bytes to itself, which may be more than its type has.
  explicit Partitions(size_t size = sizeof(State)) : pool_(sizeof(Time) + size) {}
  Partitions(const Partitions&) = delete;
  Partitions& operator=(const Partitions&) = delete;
  ~Partitions() {
    for (Entry* entry : by_expiry_) std::destroy_at(&state_of(entry));
  }

  State* find(Key key) const {
    Entry* entry = table_.find(key);
    return entry != nullptr ? &state_of(entry) : nullptr;
  }

  // The key's state, which now lasts through `expiry`, and whether it is new.
  std::pair<State&, bool> renew(Key key, Time expiry) {
    Entry* entry = table_.find(key);
    const bool is_new = entry == nullptr;
    if (is_new) {
      entry = pool_.make(key);
      new (entry->payload() + sizeof(Time)) State();
      table_.insert(entry);
    } else {
      by_expiry_.remove(entry);
    }
    new (entry->payload()) Time(expiry);
    by_expiry_.push(entry);
    return {state_of(entry), is_new};
  }

  void erase(Key key) { erase(table_.find(key)); }

  // Frees the states that expired before `now`, showing each to `finish` first.
  template <class Finish>
  void expire(Time now, Finish finish) {
    while (!by_expiry_.empty() && by_expiry_.oldest()->template as<Time>() < now) {
      finish(state_of(by_expiry_.oldest()));
      erase(by_expiry_.oldest());
    }
  }
  void expire(Time now) {
    expire(now, [](State& /*state*/) {});
  }

  template <class SaveState>
  void save(Buffer& out, SaveState save_state) const {
    out.put(by_expiry_.size());
    for (Entry* entry : by_expiry_) {
      save_key(entry->key(), out);
      out.put(entry->as<Time>());
      save_state(state_of(entry));
    }
  }
  template <class RestoreState>
  void restore(Unpacker& saved, RestoreState restore_state) {
    for (auto count = saved.get<uint64_t>(); count > 0; --count) {
      const Key key = restore_key(saved);
      restore_state(renew(key, saved.get<Time>()).first);
    }
  }

 private:
  // An entry's payload is its expiry, then its state.
  static State& state_of(Entry* entry) {
    static_assert(alignof(State) <= Entry::alignment);
    return *std::launder(reinterpret_cast<State*>(entry->payload() + sizeof(Time)));
  }

  void erase(Entry* entry) {
    std::destroy_at(&state_of(entry));
    table_.erase(entry);
    by_expiry_.remove(entry);
    pool_.release(entry);
  }

  KeyTable table_;
  EntryPool pool_;
  EntryList by_expiry_;
};

}  // namespace penstock
