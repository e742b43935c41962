#include "server/call.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "base/units.h"

namespace penstock::server {

void Call::read_body(const std::function<void(std::string_view)>& receive) const {
  const ApiError too_large(Status::too_large,
                           fmt::format("The request is over its limit of {}", format_size(max_body)));
  if (uint64_t declared = 0; absl::SimpleAtoi(request.header("content-length"), &declared) && declared > max_body)
    throw ApiError(too_large);
  uint64_t size = 0;
  std::exception_ptr failure;
  const bool is_whole = request.read_body([&](std::string_view piece) {
    try {
      size += piece.size();
      if (size > max_body) throw ApiError(too_large);
      receive(piece);
    } catch (...) {
      failure = std::current_exception();
    }
    return !failure;
  });
  if (failure) std::rethrow_exception(failure);
  if (!is_whole) {
    throw ApiError(Status::bad_request, "The request's body could not be read to its end",
                   "Send the bytes as they are: neither compressed nor as a form.");
  }
}

std::string Call::read_body() const {
  std::string bytes;
  read_body([&](std::string_view piece) { bytes += piece; });
  return bytes;
}

Response json_response(const Json& body, int status) {
  return {.status = status, .content_type = "application/json", .body = to_text(body)};
}

Response download(std::string_view file_name, std::string bytes) {
  std::string encoded;
  for (const char c : file_name) {
    const bool is_plain = absl::ascii_isalnum(static_cast<unsigned char>(c)) || c == '.' || c == '-' || c == '_';
    encoded += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return {.status = 200,
          .content_type = "application/octet-stream",
          .body = std::move(bytes),
          .headers = {{"Content-Disposition", "attachment; filename*=UTF-8''" + encoded}}};
}

}  // namespace penstock::server
