#include "flow/stages/format_options.h"

#include "base/text.h"
#include "formats/avro/avro.h"

namespace penstock::flow {

CompressionName CompressionName::parse(const Text& text) {
  return {static_cast<Compression>(read_choice(compression_names(), text))};
}

Delimiter Delimiter::parse(const Text& text) {
  if (text.value == "tab" || text.value == "\\t") return {'\t'};
  if (text.value.size() == 1 && !std::string_view("\"\r\n").contains(text.value[0])) return {text.value[0]};
  throw Error::authoring("A delimiter is one ASCII character, and no quote or line end", {}, "Write ';', '|' or tab.");
}

std::string read_avro_schema(const Lowering& stage, const Text& schema) {
  if (schema.value.empty() || schema.incomplete) return {};
  return located(schema.where, [&] {
    std::string json = schema.value;
    if (trim(json).find_first_of("{[\"") != 0) {
      json = read_source(*stage.flow.files, stage.flow.folder_for(schema) + json, stage.plan.limits)->text;
    }
    check_avro_schema(json);
    return json;
  });
}

}  // namespace penstock::flow
