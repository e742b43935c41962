#include "base/text.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <utility>

namespace penstock {
namespace {

constexpr char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }

// Edit distance, in which swapping two neighbours is one edit. Long names are judged by their start.
size_t edit_distance(std::string_view a, std::string_view b) {
  a = a.substr(0, 100);
  b = b.substr(0, 100);
  std::vector<size_t> older(b.size() + 1);
  std::vector<size_t> above(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::ranges::iota(row, size_t{0});
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] != b[j - 1] ? 1 : 0)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

// The distance to the closest candidate, and that candidate. Ties go to the first in the alphabet.
std::pair<size_t, std::string_view> closest(std::string_view name, std::span<const std::string> candidates) {
  const std::string wanted = fold_name(name);
  std::pair<size_t, std::string_view> best{SIZE_MAX, {}};
  for (const std::string& candidate : candidates) {
    best = std::min(best, {edit_distance(wanted, fold_name(candidate)), candidate});
  }
  return best;
}

}  // namespace

size_t count_characters(std::string_view text) {
  return text.size() - static_cast<size_t>(std::ranges::count_if(text, is_continuation_byte));
}

std::string fold_name(std::string_view name) {
  std::string folded;
  while (!name.empty()) {
    utf8proc_int32_t point = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const uint8_t*>(name.data()), std::ssize(name), &point);
    if (length > 1) {
      std::array<uint8_t, 4> bytes{};
      const auto size = utf8proc_encode_char(utf8proc_tolower(utf8proc_toupper(point)), bytes.data());
      folded.append(bytes.begin(), bytes.begin() + size);
    } else {
      folded += ascii_lower(name.front());
    }
    name.remove_prefix(length > 1 ? static_cast<size_t>(length) : 1);
  }
  return folded;
}

bool same_name(std::string_view a, std::string_view b) {
  const size_t shared = std::min(a.size(), b.size());
  for (size_t i = 0; i < shared; ++i) {
    if (ascii_lower(a[i]) == ascii_lower(b[i])) continue;
    return ((a[i] | b[i]) & 0x80) != 0 && fold_name(a) == fold_name(b);
  }
  return a.size() == b.size();
}

std::string suggest_nearest(std::string_view name, std::span<const std::string> candidates) {
  return candidates.empty() ? "" : fmt::format("Did you mean '{}'?", closest(name, candidates).second);
}

std::string suggest(std::string_view name, std::span<const std::string> candidates) {
  if (closest(name, candidates).first <= 1 + name.size() / 3) return suggest_nearest(name, candidates);
  if (candidates.empty() || candidates.size() > 24) return "";
  return fmt::format("Choose from: {}.", join(candidates, ", "));
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string joined;
  for (const std::string& part : parts) {
    if (&part != parts.data()) joined += separator;
    joined += part;
  }
  return joined;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1)) {
    parts.push_back(text.substr(0, end));
  }
  parts.push_back(text);
  return parts;
}

}  // namespace penstock
