#include "base/text.h"
#include "data/compare.h"
#include "expr/define.h"
#include "expr/functions/families.h"
#include "expr/guid.h"
#include "expr/paths.h"

namespace penstock {
namespace {

Value file_metadata(std::string_view path, Value source_name, Value source_time, Value offset, Arena& arena) {
  const std::string_view name = take_path_part(path);
  if (!path.empty() || !source_name.is_textual()) return {};
  if (same_name(name, "BlobName")) return source_name;
  if (same_name(name, "BlobLastModifiedUtcTime")) return source_time;
  if (same_name(name, "PartitionId")) return Value::integer(0);
  if (!same_name(name, "EventId")) return {};
  const uint64_t high = hash_bytes(source_name.bytes(), offset.bits());
  return make_guid(high, hash_bytes(source_name.bytes(), ~offset.bits()), arena);
}

}  // namespace

// What GetMetadataPropertyValue lowers to.
void add_metadata(FunctionRegistry& functions) {
  functions.add(
      define({"$metadata"}, [](std::string_view path, Nullable source_name, Nullable source_time, Nullable offset,
                               Arena& arena) { return file_metadata(path, source_name, source_time, offset, arena); }));
}

}  // namespace penstock
