#include "connectors/file/rotated_names.h"

#include "base/text.h"
#include "formats/streams/compression.h"

namespace penstock {
namespace {

// What `text` may have been before a number or date was added, as in `.1` or `-2024-03-05`; the shortest last.
std::vector<std::string> before_numbering(std::string_view text) {
  std::vector<std::string> found;
  for (size_t end = text.size(); end > 0 && std::string_view("0123456789-._T:").contains(text[end - 1]); --end) {
    if (end < text.size() && is_digit(text[end]) && std::string_view("-._").contains(text[end - 1])) {
      found.emplace_back(text.substr(0, end - 1));
    }
  }
  return found;
}

}  // namespace

bool is_compressed(const std::string& path) { return compression_by_name(path) != Compression::none; }

std::string_view without_compression(std::string_view path) {
  return compression_by_name(path) == Compression::none ? path : path.substr(0, path.rfind('.'));
}

std::vector<std::pair<std::string, bool>> rotated_from(const std::string& path) {
  const std::string_view plain = without_compression(path);
  std::vector<std::pair<std::string, bool>> names;
  for (std::string& name : before_numbering(plain)) names.emplace_back(std::move(name), true);
  if (plain.size() < path.size()) names.emplace_back(plain, true);
  if (const size_t dot = plain.rfind('.'); dot != std::string_view::npos) {
    for (std::string& stem : before_numbering(plain.substr(0, dot)))
      names.emplace_back(stem += plain.substr(dot), false);
  }
  return names;
}

}  // namespace penstock
