#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.h"

// Quantities as people write them. The parsers throw an authoring Error that shows the right form.
namespace penstock {

uint64_t parse_count(std::string_view text);
// `256MB`, `1.5 GiB`, `4096`. kB, MB and GB count in thousands; KiB, MiB, GiB and bare K, M, G in 1024s.
uint64_t parse_size(std::string_view text);
// `500ms`, `5s`, `2m`, `1h`, `7d`.
Duration parse_duration(std::string_view text);

std::string format_count(uint64_t count);
// "1 row", "2,000 rows".
std::string format_count(uint64_t count, std::string_view noun);
std::string format_size(uint64_t bytes);
// Exact, in the largest unit that divides it.
std::string format_duration(Duration duration);

}  // namespace penstock
