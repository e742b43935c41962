#include "flow/row_recorder.h"

#include <utility>

#include "data/json_text.h"

namespace penstock::flow {
namespace {

Value concealed(Value value, const Secrets& secrets, Arena& arena) {
  NestedBuilder copy;
  if (value.type() == Type::array) {
    for (const Value element : elements_of(value)) copy.add(concealed(element, secrets, arena));
    return copy.finish_array(arena);
  }
  if (value.type() == Type::record) {
    for (const auto& [name, field] : fields_of(value))
      copy.add(secrets.conceal(std::string(name)), concealed(field, secrets, arena));
    return copy.finish_record(arena);
  }
  const std::string_view text = display_text(value, arena);
  const std::string shown = secrets.conceal(std::string(text));
  return shown == text ? value : Value::text(arena.copy(shown));
}

}  // namespace

RowRecorder::RowRecorder(RowShape fields, RowShape attributes)
    : assembler_(std::move(fields)), attributes_(std::move(attributes)) {}

RecordedRow RowRecorder::record(const Batch& batch, Row row) {
  RecordedRow recorded{.time = batch.times[row], .position = batch.positions[row]};
  const std::span<const Value> values = assembler_.assemble(batch, row);
  for (size_t i = 0; i < values.size(); ++i) builder_.add(assembler_.header()->names()[i], values[i]);
  recorded.fields.assign(builder_.finish_record(*batch.arena));
  for (const RowPart& attribute : attributes_) {
    const Value value = batch.columns[attribute.column][row];
    if (attribute.name && !value.is_null()) builder_.add(*attribute.name, value);
  }
  recorded.attributes.assign(builder_.finish_record(*batch.arena));
  return recorded;
}

std::vector<ExprPtr> attribute_columns(const RowShape& attributes) {
  std::vector<ExprPtr> columns;
  columns.reserve(attributes.size());
  for (const RowPart& attribute : attributes) columns.push_back(column(attribute.column));
  return columns;
}

std::string json_of(Value value, const Secrets* secrets) {
  Arena arena;
  Buffer json;
  append_json(json, secrets == nullptr ? value : concealed(value, *secrets, arena));
  return std::string(json.view());
}

}  // namespace penstock::flow
