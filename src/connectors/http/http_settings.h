#pragma once

#include <string>

#include "base/time.h"

namespace penstock {

// How to reach and sign in to one HTTP server. What is empty is not used.
struct HttpSettings {
  std::string user;
  std::string password;
  std::string token;      // A bearer token.
  bool kerberos = false;  // Negotiates with the tickets that the process has.
  // Paths of PEM files.
  std::string ca_file;  // Trusted instead of the system's authorities.
  std::string certificate_file;
  std::string key_file;
  std::string key_password;

  Duration timeout = 10 * one_second;  // Of a whole request.
  size_t max_response_size = size_t{16} << 20;
};

}  // namespace penstock
