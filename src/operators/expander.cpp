#include "operators/expander.h"

#include <utility>

#include "operators/intakes.h"

namespace penstock {
namespace {

std::vector<ColumnId> joined(std::vector<ColumnId> first, std::span<const ColumnId> second) {
  first.append_range(second);
  return first;
}

}  // namespace

Expander::Expander(const OperatorContext& context, std::vector<ColumnId> needed, std::span<const ColumnId> own)
    : carried_(without(std::move(needed), own)),
      builder_(context.plan.column_names.size(), joined(carried_, own), context.batch_size) {}

void Expander::end_row(const Batch& input, Row source, bool has_siblings) {
  for (size_t i = 0; i < carried_.size(); ++i) builder_.cell(i) = input.columns[carried_[i]][source];
  builder_.end_row(input.times[source], input.positions[source]);
  sources_.push_back(source);
  if (input.originals == nullptr) return;
  originals_.push_back(has_siblings ? as_shared(input.originals[source]) : input.originals[source]);
}

Batch Expander::batch() {
  Batch batch = builder_.batch();
  if (!originals_.empty()) batch.originals = originals_.data();
  return batch;
}

void Expander::clear() {
  builder_.clear();
  sources_.clear();
  originals_.clear();
}

}  // namespace penstock
