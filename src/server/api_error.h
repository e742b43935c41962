#pragma once

#include <exception>
#include <stdexcept>
#include <string>

namespace penstock::server {

enum class Status : int {
  bad_request = 400,
  unauthorised = 401,
  forbidden = 403,
  not_found = 404,
  method_not_allowed = 405,
  conflict = 409,
  too_large = 413,
  unprocessable = 422,
  too_many_requests = 429,
  internal = 500,
  unavailable = 503,
  timeout = 504,
};

// Ends a call with this status. An authoring Error ends one with 422, and any other Error with 500.
class ApiError : public std::runtime_error {
 public:
  ApiError(Status code, const std::string& message, const std::string& fix = {})
      : std::runtime_error(message), status_(code), hint_(fix) {}

  Status status() const { return status_; }
  const char* hint() const { return hint_.what(); }

 private:
  Status status_;
  std::runtime_error hint_;  // Unlike a string, it is copied without throwing.
};

// What a caller is told of any exception.
ApiError as_api_error(const std::exception& error);

}  // namespace penstock::server
