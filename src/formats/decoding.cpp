#include "formats/decoding.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace penstock {
namespace {

std::vector<ColumnId> columns_of(const DecodeRequest& request) {
  std::vector<ColumnId> columns = {request.row};
  for (const Scan::Field& field : request.fields) columns.push_back(field.column);
  return columns;
}

size_t find_column(const FieldRequest& field, const std::vector<std::string>& names, const std::string& file_name) {
  const auto matches = [&](const std::string& name) { return same_name(name, field.name); };
  const auto count = std::ranges::count_if(names, matches);
  if (count == 0 && field.must_be_in_header && !names.empty()) {
    // In a file with no header these names are data, so only one that is nearly the field's is shown.
    const std::string nearest = suggest_nearest(field.name, names);
    throw Error::failure(
        fmt::format("The header of {} has no field '{}' to mask", file_name, field.name),
        (suggest(field.name, names) == nearest ? nearest : "If the file has no header, set header: false.") +
            " If files may lack it, mark it optional.")
        .at(field.where);
  }
  if (count > 1 && !field.may_repeat) {
    throw Error::failure(fmt::format("The header of {} has '{}' more than once", file_name, field.name),
                         "Names ignore case. Rename all but one of those columns.")
        .at(field.where);
  }
  return count == 0 ? no_such_column : static_cast<size_t>(std::ranges::find_if(names, matches) - names.begin());
}

}  // namespace

std::vector<size_t> match_columns(const DecodeRequest& request, const std::vector<std::string>& names,
                                  const std::string& file_name) {
  std::vector<size_t> places;
  places.reserve(request.fields.size());
  for (const Scan::Field& field : request.fields) places.push_back(find_column(field.request, names, file_name));
  return places;
}

DecodeTarget::DecodeTarget(const DecodeRequest& request)
    : request_(request),
      builder_(request.plan_width, columns_of(request), request.batch_size),
      row_time_(request.row_time),
      max_record_size_(request.limits.max_record_size),
      fields_seen_(request.fields.size()) {}

void DecodeTarget::flush() {
  if (builder_.size() > 0) {
    Batch batch = builder_.batch();
    batch.originals = &builder_.cell(0) - batch.size;
    for (size_t i = 0; i < fields_seen_.size(); ++i) {
      const Column values = batch.columns[request_.fields[i].column];
      if (!fields_seen_[i]) {
        fields_seen_[i] = std::ranges::any_of(batch.rows, [&](Row row) { return !values[row].is_absent(); });
      }
    }
    emit(batch);
  }
  builder_.clear();
}

void DecodeTarget::note_name(std::string_view name) {
  constexpr size_t max_names = 1000;
  constexpr size_t max_name_size = 200;
  if (names_.size() < max_names && name.size() <= max_name_size && !names_.contains(name)) names_.emplace(name);
}

std::string field_fault(std::string_view name, std::string_view fault) {
  return fmt::format("cannot read '{}': {}", name, fault);
}

size_t skip_byte_order_mark(std::string_view start) {
  return start.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
}

}  // namespace penstock
