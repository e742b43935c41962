#include "runtime/state/gathered_rows.h"

#include <array>

namespace penstock {

void append_rows(Journal& journal, const SortBlock& block) {
  if (block.entries().empty()) return;
  std::array<char, sizeof(uint64_t)> count{};
  store(count.data(), uint64_t{block.entries().size()});
  const std::span<const SortEntry> entries = block.entries();
  journal.append(Journal::Record::rows, {{count.data(), count.size()},
                                         {reinterpret_cast<const char*>(entries.data()), entries.size_bytes()},
                                         block.row_bytes()});
}

void read_rows(std::string_view record, SortBlock& block) {
  const char* entries = record.data() + sizeof(uint64_t);
  const char* rows = entries + load<uint64_t>(record.data()) * sizeof(SortEntry);
  for (const char* at = entries; at != rows; at += sizeof(SortEntry)) {
    const auto entry = load<SortEntry>(at);
    block.append(entry, SortRow(rows + entry.offset()));
  }
}

void GatheredRows::restore(const ConnectorState& state) {
  journal_.emplace(execution_.surroundings.files, state.folder);
  if (state.saved) {
    Unpacker saved(*state.saved);
    SortBlock block;
    journal_->restore(saved, [&](Journal::Record /*kind*/, std::string_view record) {
      read_rows(record, block);
      node_.gathering->add(block);
    });
  }
  node_.gathering->intercept([this](const SortBlock& block) { append_rows(*journal_, block); });
}

Connector::Settle GatheredRows::save(Buffer& state) {
  if (node_.is_done) journal_->restart();
  return journal_->save(state);
}

}  // namespace penstock
