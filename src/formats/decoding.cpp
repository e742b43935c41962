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

}  // namespace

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

size_t skip_byte_order_mark(std::string_view start, const std::string& file_name) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    throw Error::failure(fmt::format("{} is UTF-16 text", file_name), "Save it as UTF-8.");
  }
  return start.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
}

}  // namespace penstock
