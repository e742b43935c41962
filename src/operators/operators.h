#pragma once

#include <memory>

#include "operators/operator.h"

// From each kind of node to what runs it. Scan, Seal and Write are the runtime's own.
namespace penstock {

std::unique_ptr<Transform> make_transform(const Stamp& stamp, const OperatorContext& context);
std::unique_ptr<Transform> make_transform(const Filter& filter, const OperatorContext& context);
std::unique_ptr<Transform> make_transform(const Project& project, const OperatorContext& context);
std::unique_ptr<Transform> make_transform(const Check& check, const OperatorContext& context);
std::unique_ptr<Transform> make_transform(const Unnest& unnest, const OperatorContext& context);

Exchange make_exchange(const Sort& sort, const OperatorContext& context);
Exchange make_exchange(const Limit& limit, const OperatorContext& context);
Exchange make_exchange(const Union& merge, const OperatorContext& context);
Exchange make_exchange(const StreamJoin& join, const OperatorContext& context);
Exchange make_exchange(const Aggregate& aggregate, const OperatorContext& context);
Exchange make_exchange(const Analytic& analytic, const OperatorContext& context);
Exchange make_exchange(const Over& over, const OperatorContext& context);
Exchange make_exchange(const Match& match, const OperatorContext& context);
Exchange make_exchange(const TimePolicy& policy, const OperatorContext& context);

// The table side of a reference join: loaded by one thread, then read by all.
class ReferenceTable {
 public:
  virtual ~ReferenceTable() = default;
  // How the table's rows are gathered for `load`: in arrival order, with no operator.
  virtual Exchange exchange() const = 0;
  virtual void load(const Batch& batch) = 0;
  // The transform that joins to this table. It may be made before the table is loaded.
  virtual std::unique_ptr<Transform> make_transform() const = 0;
};

std::unique_ptr<ReferenceTable> make_reference_table(const ReferenceJoin& join, const OperatorContext& context);

}  // namespace penstock
