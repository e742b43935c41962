#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// HTTP as the server sees it. The library behind it is a module, so that other commands start without OpenSSL.
namespace penstock::server {

struct Request {
  std::string method;
  std::vector<std::string> path;               // Its segments, decoded.
  std::map<std::string, std::string> query;    // Decoded.
  std::map<std::string, std::string> headers;  // By their names in lower case.
  std::string remote_address;
  // Gives the body piece by piece, for as long as the receiver returns true. False if it did not reach the end.
  std::function<bool(const std::function<bool(std::string_view)>&)> read_body;

  std::string_view header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? std::string_view() : found->second;
  }
};

struct Response {
  int status = 204;
  std::string content_type;
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
  // Instead of `body`: gives each next piece, and then an empty one. If it throws, the connection is cut.
  std::function<std::string()> stream;
};

struct ListenOptions {
  std::string host = "127.0.0.1";
  uint16_t port = 8470;  // 0 for any that is free.
  std::string certificate_file;
  std::string key_file;
};

class Listener {
 public:
  using Handler = std::function<Response(const Request&)>;

  // Waits for the calls under way.
  virtual ~Listener() = default;
  virtual uint16_t port() const = 0;
  // Returns at once. Many threads call the handler, which must not throw.
  virtual void start(Handler handler) = 0;
};

}  // namespace penstock::server

// Binds the port. Returns null, and says why, if it cannot.
extern "C" [[gnu::visibility("default")]] penstock::server::Listener* penstock_listen(
    const penstock::server::ListenOptions& options, std::string& problem);
