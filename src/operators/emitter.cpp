#include "operators/emitter.h"

#include <numeric>
#include <vector>

#include "operators/rejected_row.h"

namespace penstock {
namespace {

std::vector<ColumnId> numbered(size_t count) {
  std::vector<ColumnId> ids(count);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

const RowShape& shown_of_input(const OperatorContext& context) {
  return context.plan.nodes[context.node.inputs.front()].shown;
}

}  // namespace

Emitter::Emitter(size_t width, Row batch_size) : builder_(width, numbered(width), batch_size) {}

void Emitter::reject_row(Position position, std::span<const ColumnId> columns, const OperatorContext& context,
                         std::string_view reason, Output& output) {
  const auto value_at = [&](size_t i) { return get(i); };
  reject_columns(context.plan, shown_of_input(context), columns, value_at, position, reason, output);
}

void Emitter::flush(Output& output) {
  if (builder_.size() > 0) output.emit(builder_.batch());
  builder_.clear();
  bytes_ = 0;
}

void reject_as_fields(const Batch& batch, Row row, std::span<const ColumnId> columns, const OperatorContext& context,
                      std::string_view reason, Output& output) {
  const auto value_at = [&](size_t i) { return batch.columns[i][row]; };
  reject_columns(context.plan, shown_of_input(context), columns, value_at, batch.positions[row], reason, output);
}

}  // namespace penstock
