#include "operators/emitter.h"

#include <numeric>
#include <vector>

namespace penstock {
namespace {

std::vector<ColumnId> numbered(size_t count) {
  std::vector<ColumnId> ids(count);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

template <class ValueAt>
std::vector<Field> named(std::span<const ColumnId> columns, const Plan& plan, ValueAt value_at) {
  std::vector<Field> fields;
  fields.reserve(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) fields.push_back({plan.column_names[columns[i]], value_at(i)});
  return fields;
}

}  // namespace

Emitter::Emitter(size_t width, Row batch_size) : builder_(width, numbered(width), batch_size) {}

void Emitter::reject_row(Position position, std::span<const ColumnId> columns, const Plan& plan,
                         std::string_view reason, Output& output) {
  output.reject(position, named(columns, plan, [&](size_t i) { return get(i); }), reason);
}

void Emitter::flush(Output& output) {
  if (builder_.size() > 0) output.emit(builder_.batch());
  builder_.clear();
  bytes_ = 0;
}

void reject_as_fields(const Batch& batch, Row row, std::span<const ColumnId> columns, const Plan& plan,
                      std::string_view reason, Output& output) {
  output.reject(batch.positions[row], named(columns, plan, [&](size_t i) { return batch.columns[i][row]; }), reason);
}

}  // namespace penstock
