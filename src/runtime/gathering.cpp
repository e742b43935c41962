#include "runtime/gathering.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "data/compare.h"

namespace penstock {
namespace {

void put_time(Buffer& key, Time time) { key.put(std::byteswap(static_cast<uint64_t>(time) ^ uint64_t{1} << 63)); }

void pack_payload(const Batch& batch, Row row, size_t width, SortBlock& block) {
  const std::span<const Column> columns = batch.columns.first(width);
  size_t bound = sizeof(Time) + sizeof(Position);
  for (const Column& column : columns) bound += packed_size_bound(column[row]);
  char* out = store(store(block.payload().room(bound), batch.times[row]), batch.positions[row]);
  for (const Column& column : columns) out = pack(out, column[row]);
  block.payload().commit(out);
  block.end_row();
}

}  // namespace

Gathering::Gathering(Exchange exchange, SortSpace& space)
    : exchange_(std::move(exchange)),
      wanted_(exchange_.limit.value_or(UINT64_MAX)),
      gathered_(std::make_unique<Sorter>(space)),
      results_(exchange_.make_operator ? std::make_unique<Sorter>(space) : nullptr) {}

void Gathering::begin_row(const Batch& values, Row row, size_t intake, Buffer& key, SortBlock& block) const {
  key.clear();
  if (keyed()) {
    for (const size_t index : exchange_.partition_by) append_group_key(key, values.columns[index][row]);
    const auto group = static_cast<uint8_t>(hash_bytes(key.view()) % key_groups);
    key.clear();
    key.put(group);
  }
  switch (exchange_.order) {
    case Exchange::Order::arrival: key.room(0); break;
    case Exchange::Order::keys:
      for (const auto& [index, descending] : exchange_.sort_keys)
        append_sort_key(key, values.columns[index][row], descending);
      break;
    case Exchange::Order::time:
      put_time(key, values.times[row]);
      // One intake's rows already arrive in the order of their positions, which a stable sort keeps.
      if (exchange_.intakes.size() > 1 || exchange_.make_combiner) {
        key.put(std::byteswap(values.positions[row]));
        key.put(std::byteswap(static_cast<uint32_t>(intake)));
      }
      break;
  }
  block.begin_row(key.view());
}

void Gathering::pack(const Batch& values, size_t intake, Buffer& key, SortBlock& block) const {
  for (const Row row : values.rows) {
    begin_row(values, row, intake, key, block);
    pack_payload(values, row, exchange_.width, block);
  }
}

void Gathering::pack_results(const Batch& results, uint8_t group, Buffer& key, SortBlock& block) const {
  for (const Row row : results.rows) {
    key.clear();
    put_time(key, results.times[row]);
    key.put(std::byteswap(results.positions[row]));
    key.put(group);
    block.begin_row(key.view());
    pack_payload(results, row, exchange_.results.size(), block);
  }
}

void Gathering::add(SortBlock& block) {
  const size_t count = std::min<uint64_t>(block.entries().size(), wanted_);
  if (exchange_.limit) wanted_ -= count;
  gathered_->add(block, count);
}

void unpack_rows(std::span<const std::string_view> payloads, size_t width, BatchBuilder& builder) {
  for (const std::string_view payload : payloads) {
    Unpacker packed(payload);
    const auto time = packed.get<Time>();
    const auto position = packed.get<Position>();
    for (size_t i = 0; i < width; ++i) builder.cell(i) = packed.value();
    builder.end_row(time, position);
  }
}

}  // namespace penstock
