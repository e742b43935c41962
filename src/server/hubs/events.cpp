#include "server/hubs/events.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "base/units.h"
#include "data/json_scanner.h"
#include "data/json_text.h"

namespace penstock::server {
namespace {

// Each message repeats the key, so tiny events under a long one would make far more than the request's size.
constexpr size_t largest_batch = size_t{128} << 20;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

[[noreturn]] void refuse(const std::string& reason) {
  throw Error::authoring(fmt::format("No event was sent: {}", reason), {},
                         "Send one JSON object, an array of objects, or an object on each line.");
}

}  // namespace

hub::MessageBatch pack_events(std::string_view body, std::optional<std::string_view> key, Time now) {
  if (body.starts_with(byte_order_mark)) body.remove_prefix(byte_order_mark.size());
  if (!is_valid_utf8(body)) refuse("the body is not UTF-8");
  Buffer text(body);
  text.put('\0');
  const char* const start = text.data();

  hub::MessageBatch batch;
  JsonScanner scanner(Limits().max_depth);
  const auto add_event = [&](const char* at) -> const char* {
    if (*at != '{') return scanner.fail(at, "it is not an object");
    const char* end = scanner.skip_value(at, 0);
    if (end != nullptr) batch.add({.value = std::string_view(at, end), .key = key, .time = now});
    if (batch.bytes.size() > largest_batch) {
      throw Error::authoring(fmt::format("With their key, the events are over {}", format_size(largest_batch)), {},
                             "Send fewer at once, or use a shorter key.");
    }
    return end;
  };
  for (const char* at = skip_json_space(start); at != start + body.size(); at = skip_json_space(at)) {
    at = *at == '[' ? scanner.walk(at, 0, add_event) : add_event(at);
    if (at == nullptr) {
      refuse(fmt::format("event {}, on line {}, is wrong: {}", batch.count + 1,
                         std::count(start, scanner.failed_at(), '\n') + 1, scanner.problem()));
    }
  }
  if (batch.count == 0) refuse("the body has none");
  return batch;
}

}  // namespace penstock::server
