#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "flow/row_recorder.h"
#include "runtime/source.h"

namespace penstock::server {

// What the rows of one of a stage's outputs are made of, in one version of a flow.
struct RowForm {
  std::vector<ColumnId> columns;   // All that later stages read, ascending.
  std::vector<std::string> names;  // Of those.
  RowShape fields;
  RowShape attributes;
  std::optional<size_t> verdict;     // Among `columns`: that of a Watermark.
  bool has_originals = false;        // After its columns each row has its input record or NULL, for a `rejects` step.
  std::shared_ptr<const Plan> plan;  // Before it was optimised.
  flow::Secrets secrets;

  // Whether the optimiser added this one of `columns`. Those hold times.
  bool is_added(size_t index) const { return columns[index] >= plan->column_names.size(); }
};
using RowFormPtr = std::shared_ptr<const RowForm>;

struct QueuedRow {
  RowFormPtr form;
  std::string packed;  // The values of its columns.
  Time time = 0;
  Position position = 0;
  PartitionId partition = 0;
};

// Gives rows of one form as users see them. For one thread.
class RowViewer {
 public:
  explicit RowViewer(RowFormPtr form);

  flow::RecordedRow view(const QueuedRow& row);
  // Those of the last row, valid until the next.
  std::span<const Value> values() const { return values_; }

 private:
  RowFormPtr form_;
  flow::RowRecorder recorder_;
  std::vector<Value> values_;
  std::vector<Column> columns_;
  Arena arena_;
};

// Lets a stage read rows that were queued under another version of the flow, by the names of their fields.
class RowTranslator {
 public:
  RowTranslator(RowFormPtr from, RowFormPtr to);

  // Packed as for the new form, and valid until the next call.
  std::string_view translate(const QueuedRow& row);

 private:
  std::optional<size_t> place_of(ColumnId column) const;
  const std::vector<size_t>& places_of_field(std::string_view name);

  RowFormPtr from_;
  RowFormPtr to_;
  RowViewer viewer_;
  Plan plan_;
  std::vector<std::pair<size_t, size_t>> hidden_;  // Old and new places of columns that are no field or attribute.
  std::map<std::string, std::vector<size_t>, std::less<>> field_places_;
  std::vector<Value> values_;
  Buffer packed_;
};

}  // namespace penstock::server
