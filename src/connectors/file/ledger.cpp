#include "connectors/file/ledger.h"

#include <fmt/format.h>

#include <utility>

namespace penstock {
namespace {

constexpr uint8_t version = 1;
constexpr size_t most_in_checkpoint = size_t{8} << 10;
constexpr size_t record_size = size_t{1} << 20;

void pack_entry(Buffer& out, const Ledger::Entries::value_type& entry) {
  pack_bytes(out, entry.first);
  pack_bytes(out, entry.second);
}

template <class Use>
void unpack_entries(Unpacker packed, const Use& use) {
  while (!packed.done()) {
    const std::string key(packed.bytes());
    use(key, std::string(packed.bytes()));
  }
}

}  // namespace

Ledger::Ledger(FileSystem& files, const std::string& folder, std::string_view saved) : journal_(files, folder) {
  if (saved.empty()) return;
  Unpacker state(saved);
  if (state.get<uint8_t>() != version) {
    throw Error::failure(fmt::format("The state in {} was written by a later version", folder), "Use that version.");
  }
  journal_.restore(state, [&](Journal::Record /*kind*/, std::string_view changes) {
    unpack_entries(Unpacker(changes), std::bind_front(&Ledger::set, this));
  });
  unpack_entries(state, std::bind_front(&Ledger::put, this));
}

void Ledger::put(const std::string& key, std::string value) {
  recent_[key] = value;
  set(key, std::move(value));
}

void Ledger::set(const std::string& key, std::string value) {
  const auto [entry, added] = entries_.try_emplace(key);
  if (!added) entry_bytes_ -= key.size() + entry->second.size();
  if (value.empty()) return entries_.erase(entry);
  entry_bytes_ += key.size() + value.size();
  entry->second = std::move(value);
}

Connector::Settle Ledger::save(Buffer& state) {
  Buffer recent;
  for (const auto& entry : recent_) pack_entry(recent, entry);
  if (recent.size() > most_in_checkpoint) {
    const bool is_mostly_stale = journal_.size() > 2 * entry_bytes_ + record_size;
    if (is_mostly_stale) journal_.restart();
    append(is_mostly_stale ? entries_ : recent_);
    recent_ = {};
    recent.clear();
  }
  state.put(version);
  Connector::Settle settle = journal_.save(state);
  state.append(recent.view());
  return settle;
}

void Ledger::append(const Entries& entries) {
  Buffer changes;
  size_t left = entries.size();
  for (const auto& entry : entries) {
    pack_entry(changes, entry);
    if (--left > 0 && changes.size() < record_size) continue;
    journal_.append(Journal::Record::rows, {changes.view()});
    changes.clear();
  }
}

}  // namespace penstock
