#include "server/sessions/queued_row.h"

#include <algorithm>
#include <utility>

namespace penstock::server {
namespace {

// The places of a form's hidden columns, by name.
std::multimap<std::pair<std::string, bool>, size_t> hidden_columns(const RowForm& form) {
  std::vector<ColumnId> shown = columns_of(form.fields);
  shown.append_range(columns_of(form.attributes));
  std::multimap<std::pair<std::string, bool>, size_t> hidden;
  for (size_t i = 0; i < form.columns.size(); ++i) {
    if (!std::ranges::contains(shown, form.columns[i])) hidden.insert({{form.names[i], form.is_added(i)}, i});
  }
  return hidden;
}

}  // namespace

RowViewer::RowViewer(RowFormPtr form)
    : form_(std::move(form)),
      recorder_(form_->fields, form_->attributes),
      values_(form_->columns.size()),
      columns_(form_->columns.empty() ? 0 : form_->columns.back() + 1) {
  for (size_t i = 0; i < values_.size(); ++i) columns_[form_->columns[i]] = Column::constant(&values_[i]);
}

flow::RecordedRow RowViewer::view(const QueuedRow& row) {
  arena_.reset();
  Unpacker packed(arena_.copy(row.packed));
  for (Value& value : values_) value = packed.value();
  const Row only = 0;
  return recorder_.record({.size = 1,
                           .rows = {&only, 1},
                           .columns = columns_,
                           .times = &row.time,
                           .positions = &row.position,
                           .arena = &arena_},
                          only);
}

RowTranslator::RowTranslator(RowFormPtr from, RowFormPtr to)
    : from_(std::move(from)), to_(std::move(to)), viewer_(from_), plan_(*to_->plan), values_(to_->columns.size()) {
  const auto before = hidden_columns(*from_);
  const auto after = hidden_columns(*to_);
  for (const auto& [name, place] : after) {
    if (before.count(name) == 1 && after.count(name) == 1) hidden_.emplace_back(before.find(name)->second, place);
  }
}

std::optional<size_t> RowTranslator::place_of(ColumnId column) const {
  const auto found = std::ranges::find(to_->columns, column);
  return found == to_->columns.end() ? std::nullopt : std::optional<size_t>(found - to_->columns.begin());
}

// The columns through which a stage would read the field, other than stars.
const std::vector<size_t>& RowTranslator::places_of_field(std::string_view name) {
  if (const auto known = field_places_.find(name); known != field_places_.end()) return known->second;
  std::vector<size_t>& places = field_places_[std::string(name)];
  std::vector<ColumnId> columns;
  if (const ExprPtr value = resolve_field(plan_, to_->fields, {.name = std::string(name), .may_be_missing = true}))
    collect_columns(*value, columns);
  for (const ColumnId id : columns) {
    const auto is_its_star = [&](const RowPart& part) { return part.is_star() && part.column == id; };
    const std::optional<size_t> place = place_of(id);
    if (place && !to_->is_added(*place) && std::ranges::none_of(to_->fields, is_its_star)) places.push_back(*place);
  }
  return places;
}

std::string_view RowTranslator::translate(const QueuedRow& row) {
  const flow::RecordedRow seen = viewer_.view(row);
  for (size_t i = 0; i < values_.size(); ++i) values_[i] = to_->is_added(i) ? Value::time(row.time) : Value::absent();
  for (const auto& [before, after] : hidden_) values_[after] = viewer_.values()[before];
  for (const RowPart& attribute : to_->attributes)
    values_[*place_of(attribute.column)] = field_of(seen.attributes.get(), attribute.name.value_or(""));
  for (const auto& [name, value] : fields_of(seen.fields.get())) {
    for (const size_t place : places_of_field(name)) values_[place] = value;
  }
  if (const auto star = std::ranges::find_if(to_->fields, &RowPart::is_star); star != to_->fields.end()) {
    // A record that is still as it was read keeps its bytes.
    const RowShape& old = from_->fields;
    const bool is_whole = old.size() == 1 && old.front().is_star() && old.front().edits.empty();
    values_[*place_of(star->column)] =
        is_whole ? viewer_.values()[std::ranges::find(from_->columns, old.front().column) - from_->columns.begin()]
                 : seen.fields.get();
  }
  packed_.clear();
  for (const Value value : values_) pack(packed_, value);
  if (to_->has_originals) pack(packed_, Value());
  return packed_.view();
}

}  // namespace penstock::server
