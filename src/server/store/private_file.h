#pragma once

#include <string>
#include <string_view>

namespace penstock::server {

// Makes or replaces a file that only its owner can read: durably, and whole or not at all.
void write_private_file(const std::string& path, std::string_view bytes);

}  // namespace penstock::server
