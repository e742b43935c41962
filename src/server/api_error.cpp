#include "server/api_error.h"

#include <new>

#include "base/error.h"

namespace penstock::server {

ApiError as_api_error(const std::exception& error) {
  if (const auto* known = dynamic_cast<const ApiError*>(&error)) return *known;
  if (const auto* own = dynamic_cast<const Error*>(&error)) {
    return {own->kind() == Error::Kind::authoring ? Status::unprocessable : Status::internal, own->diagnostic().message,
            own->diagnostic().hint};
  }
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return {Status::internal, "Out of memory"};
  return {Status::internal, error.what()};
}

}  // namespace penstock::server
