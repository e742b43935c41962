#include "formats/field_census.h"

#include <fmt/format.h>

#include "base/text.h"

namespace penstock {

void FieldCensus::add(const DecodeTarget& target) {
  names_.insert(target.names().begin(), target.names().end());
  seen_.resize(target.fields_seen().size());
  for (size_t i = 0; i < seen_.size(); ++i) seen_[i] = seen_[i] || target.fields_seen()[i];
}

std::vector<Diagnostic> FieldCensus::warnings(const DecodeRequest& request, std::string_view subject) const {
  const std::vector<std::string> names(names_.begin(), names_.end());
  std::vector<Diagnostic> warnings;
  for (size_t i = 0; i < seen_.size(); ++i) {
    const FieldRequest& field = request.fields[i].request;
    if (seen_[i] || field.may_be_missing) continue;
    warnings.push_back({fmt::format("{} has a field '{}', so it is NULL", subject, field.name), field.where,
                        suggest_nearest(field.name, names)});
  }
  return warnings;
}

}  // namespace penstock
