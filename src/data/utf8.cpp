#include <simdjson.h>

#include "data/json_text.h"

namespace penstock {

// Apart from the rest of json_text.h because simdjson's header is slow to compile.
bool is_valid_utf8(std::string_view bytes) { return simdjson::validate_utf8(bytes.data(), bytes.size()); }

}  // namespace penstock
