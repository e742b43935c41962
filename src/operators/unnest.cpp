#include <array>

#include "operators/expander.h"
#include "operators/formulas.h"
#include "operators/intakes.h"
#include "operators/operators.h"

namespace penstock {
namespace {

template <class Item>
bool has_several(NestedItems<Item> items) {
  if (items == items.end()) return false;
  ++items;
  return items != items.end();
}

class UnnestTransform final : public Transform {
 public:
  UnnestTransform(const Unnest& unnest, const OperatorContext& context)
      : nested_(converted(unnest.expected == Type::array ? "$array" : "$record", unnest.nested), context.plan.limits),
        outer_(unnest.outer),
        rows_(context, context.node.live, std::array{unnest.key, unnest.value}) {}

  void push(const Batch& input, Output& output) override {
    Batch batch = input;
    const Column values = nested_.evaluate(batch, output);
    for (const Row row : batch.rows) {
      const Value nested = values[row];
      const bool has_siblings = nested.type() == Type::array ? has_several(elements_of(nested))
                                                             : !nested.is_null() && has_several(fields_of(nested));
      const auto add = [&](Value key, Value value) {
        rows_.cell(0) = key;
        rows_.cell(1) = value;
        rows_.end_row(batch, row, has_siblings);
        if (rows_.full()) flush(output);
      };
      if (nested.is_null() || nested.bytes().empty()) {
        if (outer_) add(Value(), Value());
      } else if (nested.type() == Type::array) {
        int64_t index = 0;
        for (const Value element : elements_of(nested)) add(Value::integer(index++), element);
      } else {
        for (const Field& field : fields_of(nested)) add(Value::text(field.name), field.value);
      }
    }
    if (!rows_.empty()) flush(output);
  }

 private:
  void flush(Output& output) {
    output.emit(rows_.batch());
    rows_.clear();
  }

  CheckedFormula nested_;
  bool outer_;
  Expander rows_;
};

}  // namespace

std::unique_ptr<Transform> make_transform(const Unnest& unnest, const OperatorContext& context) {
  return std::make_unique<UnnestTransform>(unnest, context);
}

}  // namespace penstock
