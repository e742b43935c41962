#include "runtime/reject_stream.h"

#include <array>

#include "data/json_text.h"

namespace penstock {

Exchange make_exchange(const Rejects& rejects, const OperatorContext& /*context*/) {
  // The order in which stages reject rows depends on the size of batches; that of the input does not.
  const size_t width = rejects.columns.size();
  return {
      .width = width, .order = Exchange::Order::keys, .sort_keys = {{width}, {width + 1}}, .results = rejects.columns};
}

void add_rejected_row(Gathering& gathering, const Reject& reject, const Origin& origin, const Plan& plan, Time now) {
  Arena arena;
  const auto bytes = [&](std::string_view text) {
    const std::string_view copy = arena.copy(text);
    return Value::of_bytes(is_valid_utf8(copy) ? Type::text : Type::binary, copy);
  };
  const auto number = [](uint64_t value) { return Value::integer(static_cast<int64_t>(value)); };
  const Value row = reject.row.empty() ? Value() : parse_json(arena.copy(reject.row), arena, deepest_nesting);
  const std::array values = {
      bytes(plan.stages[reject.stage].name),        bytes(reject.reason),    bytes(origin.source),
      origin.line ? number(*origin.line) : Value(), number(origin.offset),   reject.raw ? bytes(*reject.raw) : Value(),
      row.is_error() ? bytes(reject.row) : row,     number(reject.position), number(reject.stage)};
  std::array<Column, values.size()> columns;
  for (size_t i = 0; i < values.size(); ++i) columns[i] = Column::constant(&values[i]);
  const Row only = 0;
  const Batch batch{
      .size = 1, .rows = {&only, 1}, .columns = columns, .times = &now, .positions = &reject.position, .arena = &arena};
  BatchKeys keys;
  SortBlock block;
  gathering.pack(batch, 0, keys, block);
  gathering.add(block);
}

}  // namespace penstock
