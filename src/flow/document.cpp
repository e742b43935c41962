#include "flow/document.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

namespace penstock::flow {

Location Text::code() const {
  if (concealed_code.source) return concealed_code;
  if (where.source && where.text() == value) return where;
  // Blank lines keep the file's line numbers.
  const std::string_view before = where.source ? std::string_view(where.source->text).substr(0, where.offset) : "";
  const auto lines = static_cast<size_t>(std::ranges::count(before, '\n'));
  SourceText copy{where.source ? where.source->name : "flow", std::string(lines, '\n') + value};
  return {std::make_shared<const SourceText>(std::move(copy)), lines, value.size()};
}

Text argument_text(std::string value, std::string origin) {
  Location where{std::make_shared<const SourceText>(std::move(origin), value), 0, value.size()};
  return {.value = std::move(value), .where = std::move(where), .from_command_line = true};
}

Item Item::scalar(Text text) { return {.kind = Kind::scalar, .text = std::move(text)}; }

Item Item::map() { return map({}); }

Item Item::map(std::vector<Entry> entries, Location where) {
  return {.kind = Kind::map, .text = {.where = std::move(where)}, .entries = std::move(entries)};
}

const Item* Item::find(std::string_view key) const {
  const auto found = std::ranges::find_if(entries, [&](const Entry& entry) { return entry.key.value == key; });
  return found == entries.end() ? nullptr : &found->value;
}

Item* Item::find(std::string_view key) { return const_cast<Item*>(std::as_const(*this).find(key)); }

Item Item::take(std::string_view key) {
  Item* found = find(key);
  if (found == nullptr) return {.text = {.where = text.where}};
  Item value = std::move(*found);
  std::erase_if(entries, [&](const Entry& entry) { return entry.key.value == key; });
  return value;
}

void Item::set(Text key, Item value) {
  as_map();
  kind = Kind::map;
  take(key.value);
  entries.push_back({std::move(key), std::move(value)});
}

const Text& Item::as_scalar() const {
  if (kind == Kind::scalar) return text;
  if (kind == Kind::null) {
    throw Error::authoring("Expected a value here", text.where,
                           "YAML reads a bare null as no value: put it in quotes.");
  }
  throw Error::authoring(fmt::format("Expected a single value, not a {}", kind == Kind::list ? "list" : "mapping"),
                         text.where, "Put it in quotes if it starts with a bracket or holds ': '.");
}

const std::vector<Entry>& Item::as_map() const {
  if (kind == Kind::map || kind == Kind::null) return entries;
  throw Error::authoring("Expected keys with values", text.where, "Write {key: value}, with a space after the colon.");
}

void require_distinct_keys(const Item& map) {
  std::set<std::string_view> seen;
  for (const Entry& entry : map.entries) {
    if (seen.insert(entry.key.value).second) continue;
    throw Error::authoring(fmt::format("The key '{}' appears twice", entry.key.value), entry.key.where,
                           "Remove or rename one of them.");
  }
}

}  // namespace penstock::flow
