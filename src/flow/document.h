#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/limits.h"

// The tree that a flow is read from, whether a YAML file or a command line gave it.
namespace penstock::flow {

// A scalar, and where it was written.
struct Text {
  std::string value;
  Location where;
  Location concealed_code;            // If it holds a secret or an unset parameter: what `code` gives.
  bool from_command_line = false;     // Its start is, so as a path it is relative to the current folder.
  std::optional<std::string> folder;  // Where it starts as a relative path, if a dataset or connection says.
  bool is_quoted = false;
  bool is_secret = false;   // It holds a sensitive parameter.
  bool incomplete = false;  // It holds a parameter that has no value.

  // A stretch that spells exactly `value`, for parsers to point into.
  Location code() const;
};

// A text that stands on the command line; `origin` says where, for messages.
Text argument_text(std::string value, std::string origin);

struct Entry;

struct Item {
  enum class Kind : uint8_t { null, scalar, list, map };

  Kind kind = Kind::null;
  Text text;  // A list or map has only its `where`.
  std::vector<Item> items;
  std::vector<Entry> entries;

  static Item scalar(Text text);
  static Item map();
  static Item map(std::vector<Entry> entries, Location where = {});

  // These treat anything but a map as an empty one.
  const Item* find(std::string_view key) const;
  Item* find(std::string_view key);
  // Removes an entry and returns its value, which is null if there was none.
  Item take(std::string_view key);
  // Adds or replaces an entry.
  void set(Text key, Item value);

  // These throw an authoring Error if the item is of another kind. Null counts as an empty map.
  const Text& as_scalar() const;
  const std::vector<Entry>& as_map() const;
};

struct Entry {
  Text key;
  Item value;
};

// Throws if two keys of the map are equal.
void require_distinct_keys(const Item& map);

// Aliases are expanded, within the limits on size and depth.
Item parse_yaml(const std::shared_ptr<const SourceText>& source, const Limits& limits);

}  // namespace penstock::flow
