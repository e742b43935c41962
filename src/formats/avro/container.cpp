#include "formats/avro/container.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "data/json_text.h"

namespace penstock::avro {

void put_container_header(Buffer& out, std::string_view schema, Compression compression, std::string_view marker) {
  out.append(magic);
  put_zigzag(out, 2);
  put_sized(out, schema_key);
  put_sized(out, schema);
  put_sized(out, codec_key);
  put_sized(out, std::ranges::find(codecs, compression, &Codec::compression)->name);
  put_zigzag(out, 0);
  out.append(marker);
}

std::string begin_nullable_field(Buffer& out, std::string_view name, std::set<std::string>& taken) {
  const auto is_letter = [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; };
  std::string allowed = name.empty() || is_digit(name[0]) ? "_" : "";
  for (const char c : name) {
    if (!is_continuation_byte(c)) allowed += is_letter(c) || is_digit(c) ? c : '_';
  }
  std::string unique = allowed;
  for (size_t n = taken.size(); !taken.insert(unique).second; ++n) unique = fmt::format("{}_{}", allowed, n + 1);

  out.append(fmt::format(R"({}{{"name":"{}",)", taken.size() > 1 ? "," : "", unique));
  if (unique != name) {
    out.append(fmt::format(R"("{}":)", true_name_key));
    append_json(out, Value::text(Buffer(name).view()));
    out.put(',');
  }
  out.append(R"("default":null,"type":)");
  return unique;
}

}  // namespace penstock::avro
