#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace penstock {

bool is_compressed(const std::string& path);
std::string_view without_compression(std::string_view path);

// The names that a file may have been rotated from, each with whether the number comes last, as in `app.log.1` and
// unlike in `app-1.log`.
std::vector<std::pair<std::string, bool>> rotated_from(const std::string& path);

}  // namespace penstock
