#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "operators/emitter.h"
#include "operators/expander.h"
#include "operators/formulas.h"
#include "operators/intakes.h"
#include "operators/joins/join_keys.h"
#include "operators/operators.h"

namespace penstock {
namespace {

constexpr size_t no_row = std::numeric_limits<size_t>::max();

// Rows of one hash are chained in the order that they came. With no keys all have the same hash, so a lookup scans.
class HashedTable final : public ReferenceTable {
 public:
  HashedTable(const ReferenceJoin& join, const OperatorContext& context) : join_(join), context_(context) {
    const std::vector<ColumnId> needed = columns_read(context.node, join.condition);
    for (const Alias alias : join.table) {
      if (!std::ranges::binary_search(needed, alias.column)) continue;
      columns_.push_back(alias.column);
      sources_.push_back(alias.from);
    }
  }

  Exchange exchange() const override {
    std::vector<Formula> values = column_formulas(sources_, context_.plan);
    values.push_back(join_hash(join_.keys, &JoinKey::right));
    return {.intakes = {{context_.node.inputs[1], std::move(values)}},
            .width = sources_.size() + 1,
            .order = Exchange::Order::arrival};
  }

  void load(const Batch& batch) override {
    for (const Row row : batch.rows) {
      const Value hash = batch.columns[columns_.size()][row];
      if (hash.is_null()) continue;
      for (const Column column : batch.columns.first(columns_.size()))
        values_.push_back(copied_to(bytes_, column[row]));
      const size_t added = next_.size();
      next_.push_back(no_row);
      const auto [chain, is_new] = chains_.try_emplace(hash.bits(), Chain{added, added});
      if (!is_new) next_[std::exchange(chain->second.last, added)] = added;
    }
  }

  std::unique_ptr<Transform> make_transform() const override;

  std::span<const ColumnId> columns() const { return columns_; }
  // Sets `firsts[row]` to the first table row of each row's hash. A pass for each step lets the cache misses of a large
  // table overlap.
  void find(Column hashes, Rows rows, size_t* firsts) const {
    for (const Row row : rows) chains_.prefetch(hashes[row].bits());
    for (const Row row : rows) {
      const auto chain = hashes[row].is_null() ? chains_.end() : chains_.find(hashes[row].bits());
      firsts[row] = chain == chains_.end() ? no_row : chain->second.first;
    }
    if (columns_.empty()) return;
    for (const Row row : rows) {
      if (firsts[row] == no_row) continue;
      __builtin_prefetch(&next_[firsts[row]]);
      __builtin_prefetch(value(firsts[row], 0).bytes().data());  // Harmless if the value has no bytes.
    }
  }
  size_t next(size_t row) const { return next_[row]; }
  Value value(size_t row, size_t index) const { return values_[row * columns_.size() + index]; }

 private:
  struct Chain {
    size_t first;
    size_t last;
  };

  const ReferenceJoin& join_;
  OperatorContext context_;
  std::vector<ColumnId> columns_;
  std::vector<ColumnId> sources_;
  Arena bytes_;
  std::vector<Value> values_;
  std::vector<size_t> next_;
  absl::flat_hash_map<uint64_t, Chain> chains_;
};

// In an outer join each row's candidates are followed by the row padded with NULLs, kept if none of them matched.
class LookupTransform final : public Transform {
 public:
  LookupTransform(const HashedTable& table, const ReferenceJoin& join, const OperatorContext& context)
      : table_(table),
        join_(join),
        hash_(join_hash(join.keys, &JoinKey::left), context.plan.limits),
        condition_(make_evaluator(as_condition(join.condition).expr, context.plan.limits)),
        rows_(context, columns_read(context.node, join.condition), table.columns()) {}

  void push(const Batch& input, Output& output) override {
    Batch batch = input;
    const Column hashes = hash_.evaluate(batch, output);
    auto* firsts = batch.arena->allocate<size_t>(batch.size);
    table_.find(hashes, batch.rows, firsts);
    for (const Row row : batch.rows) {
      has_siblings_ = !join_.first_only && firsts[row] != no_row && table_.next(firsts[row]) != no_row;
      for (size_t found = firsts[row]; found != no_row; found = table_.next(found)) {
        add(batch, row, found, output);
      }
      if (join_.outer) add(batch, row, no_row, output);
    }
    if (!rows_.empty()) judge(batch, output);
  }

 private:
  void add(const Batch& input, Row row, size_t found, Output& output) {
    for (size_t i = 0; i < table_.columns().size(); ++i) {
      rows_.cell(i) = found == no_row ? Value() : table_.value(found, i);
    }
    if (found != no_row) candidates_.push_back(rows_.size());
    rows_.end_row(input, row, has_siblings_);
    if (rows_.full()) judge(input, output);
  }

  void judge(const Batch& input, Output& output) {
    Batch batch = rows_.batch();
    const Column verdicts = condition_->evaluate(batch, candidates_);
    kept_.clear();
    auto candidate = candidates_.begin();
    for (const Row row : batch.rows) {
      if (candidate == candidates_.end() || *candidate != row) {
        if (!std::exchange(matched_, false)) kept_.push_back(row);
        continue;
      }
      ++candidate;
      if (matched_ && join_.first_only) continue;
      const Value verdict = verdicts[row];
      if (verdict.is_true()) kept_.push_back(row);
      if (verdict.is_error()) {
        const bool is_record = batch.originals != nullptr;
        output.reject(is_record ? batch : input, is_record ? row : rows_.source_of(row),
                      failure_reason(join_.condition, verdict));
      }
      matched_ |= verdict.is_true() || verdict.is_error();
    }
    batch.rows = kept_;
    if (!kept_.empty()) output.emit(batch);
    rows_.clear();
    candidates_.clear();
  }

  const HashedTable& table_;
  const ReferenceJoin& join_;
  CheckedFormula hash_;
  std::unique_ptr<Evaluator> condition_;
  Expander rows_;
  std::vector<Row> candidates_;
  std::vector<Row> kept_;
  bool has_siblings_ = false;
  bool matched_ = false;  // Since the last padded row; one row's candidates may span batches.
};

std::unique_ptr<Transform> HashedTable::make_transform() const {
  return std::make_unique<LookupTransform>(*this, join_, context_);
}

}  // namespace

std::unique_ptr<ReferenceTable> make_reference_table(const ReferenceJoin& join, const OperatorContext& context) {
  return std::make_unique<HashedTable>(join, context);
}

}  // namespace penstock
