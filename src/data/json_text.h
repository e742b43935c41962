#pragma once

#include <span>
#include <string_view>

#include "base/arena.h"
#include "base/buffer.h"
#include "data/value.h"

// Values to JSON text and back.
namespace penstock {

// At most this much is needed to write `value` as JSON.
inline size_t json_size_bound(Value value) { return 40 + (value.has_bytes() ? 6 * value.bytes().size() : 0); }
// Writes to padded memory, and returns the end. A time, date or binary is written as text; an error as null.
char* write_json(char* out, Value value);
inline void append_json(Buffer& out, Value value) { out.commit(write_json(out.room(json_size_bound(value)), value)); }

// `keys` are padded, and each is a name as JSON text with its colon.
void append_json_object(Buffer& out, std::span<const std::string_view> keys, std::span<const Value> values);

// Text as it is, NULL as nothing, anything else as in JSON.
std::string_view display_text(Value value, Arena& arena);

// The value that `text` spells, with its bytes in `arena`; an error if it is not JSON or is nested too deeply.
Value parse_json(std::string_view text, Arena& arena, size_t max_depth);

bool is_valid_utf8(std::string_view bytes);

}  // namespace penstock
