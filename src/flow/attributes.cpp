#include "flow/attributes.h"

#include <cctype>
#include <utility>

#include "base/text.h"
#include "plan/shapes.h"

namespace penstock::flow {
namespace {

// Joins and unions give a column's name to its copies.
constexpr std::string_view holder_name = "(row attributes)";

bool has_word(std::string_view text, std::string_view word) {
  const auto continues = [&](size_t at) {
    return at < text.size() && (std::isalnum(static_cast<uint8_t>(text[at])) != 0 || text[at] == '_');
  };
  for (size_t at = 0; (at = text.find(word, at)) != std::string_view::npos; ++at) {
    if (!continues(at - 1) && !continues(at + word.size())) return true;
  }
  return false;
}

}  // namespace

RowShape source_attributes(Plan& plan, const Relation& scan, bool has_messages) {
  RowShape attributes;
  const auto add = [&](Attribute attribute, const char* name) {
    const FieldRequest request{.name = name, .attribute = attribute, .may_be_missing = true};
    attributes.push_back({*plan.pull_field(scan.shape.front().column, request), name});
  };
  add(Attribute::source_name, has_messages ? "_topic" : "_file");
  add(Attribute::source_time, has_messages ? "_timestamp" : "_modified");
  add(Attribute::offset, "_offset");
  if (!has_messages) return attributes;
  add(Attribute::partition, "_partition");
  add(Attribute::key, "_key");
  add(Attribute::headers, "_headers");
  return attributes;
}

void lend_attributes(Plan& plan, Relation& rows, const RowShape& attributes, std::string_view mentions) {
  RowPart holder;
  for (const RowPart& attribute : attributes) {
    if (has_word(mentions, fold_name(*attribute.name))) holder.edits.push_back({*attribute.name, attribute.column});
  }
  if (holder.edits.empty()) return;
  holder.column = plan.add_helper_column(std::string(holder_name));
  rows.node = plan.add(Project{{{holder.column, {constant(Value()), "attributes"}}}}, {rows.node});
  rows.shape.push_back(std::move(holder));
}

bool holds_attributes(const Plan& plan, const RowPart& part) {
  return part.is_star() && plan.column_names[part.column] == holder_name;
}

void take_back_attributes(const Plan& plan, RowShape& shape, RowShape& attributes) {
  const auto is_holder = [&](const RowPart& part) { return holds_attributes(plan, part); };
  // Any further holder came with another input.
  if (const auto holder = std::ranges::find_if(shape, is_holder); holder != shape.end()) {
    for (const FieldEdit& edit : holder->edits) {
      edit.replacement ? replace_field(attributes, edit.name, *edit.replacement) : remove_field(attributes, edit.name);
    }
  }
  std::erase_if(shape, is_holder);
}

}  // namespace penstock::flow
