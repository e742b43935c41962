#include "server/web_app.h"

#include <algorithm>
#include <map>

#include "base/file_system.h"
#include "base/text.h"
#include "server/api_error.h"
#include "server/embedded.h"

namespace penstock::server {
namespace {

constexpr size_t largest_file = size_t{64} << 20;

std::string content_type_of(const std::string& name) {
  static const std::map<std::string, std::string> types = {{"css", "text/css; charset=utf-8"},
                                                           {"html", "text/html; charset=utf-8"},
                                                           {"js", "text/javascript; charset=utf-8"},
                                                           {"png", "image/png"},
                                                           {"svg", "image/svg+xml"},
                                                           {"txt", "text/plain; charset=utf-8"},
                                                           {"woff2", "font/woff2"}};
  const auto found = types.find(extension_of(name));
  return found == types.end() ? "application/octet-stream" : found->second;
}

std::optional<std::string> read_file(const std::string& name, const std::string& root) {
  if (root.empty()) return find_embedded("web/" + name).transform([](auto bytes) { return std::string(bytes); });
  FileSystem& files = local_file_system();
  const std::string path = as_folder(root) + name;
  const auto status = name.contains("..") || name.contains('\0') ? std::nullopt : files.status(path);
  if (!status || status->kind != FileStatus::Kind::regular) return std::nullopt;
  return read_whole(files, path, largest_file, "a web file's size");
}

}  // namespace

Response serve_web_app(const Request& request, const std::string& root) {
  if (request.method != "GET") throw ApiError(Status::method_not_allowed, "This path takes GET");
  std::string name = join(request.path, "/");
  // The names of assets hold a hash of their content.
  const bool is_asset = name.starts_with("assets/");
  std::optional<std::string> bytes = read_file(name, root);
  if (!bytes && !is_asset) bytes = read_file(name = "index.html", root);
  if (!bytes) throw ApiError(Status::not_found, "There is no such file");
  return {.status = 200,
          .content_type = content_type_of(name),
          .body = std::move(*bytes),
          .headers = {{"Cache-Control", is_asset ? "max-age=31536000, immutable" : "no-cache"}}};
}

}  // namespace penstock::server
