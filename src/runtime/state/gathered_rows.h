#pragma once

#include <optional>

#include "runtime/execution.h"
#include "runtime/state/journal.h"

namespace penstock {

// The state of a bounded exchange: the rows gathered for it, until its results have all been passed on.
class GatheredRows final : public Connector {
 public:
  GatheredRows(Execution& execution, NodeId node) : execution_(execution), node_(execution.nodes[node]) {}

  void restore(const ConnectorState& state) override;
  Settle save(Buffer& state) override;
  void commit() override { journal_->remove_old(); }

 private:
  Execution& execution_;
  NodeRun& node_;
  std::optional<Journal> journal_;
};

// A block as a record of rows, and back.
void append_rows(Journal& journal, const SortBlock& block);
void read_rows(std::string_view record, SortBlock& block);

}  // namespace penstock
