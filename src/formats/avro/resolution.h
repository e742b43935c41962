#pragma once

#include <deque>
#include <string>
#include <vector>

#include "formats/avro/schema.h"

namespace penstock::avro {

// How to read one of the writer's types as one of the reader's.
struct Step {
  struct Field {
    static constexpr size_t dropped = SIZE_MAX;
    const Step* step = nullptr;
    size_t place = dropped;  // Among `names`.
  };

  Kind written = Kind::null;
  Kind read = Kind::null;
  Logical logical;
  size_t size = 0;    // Of a fixed.
  size_t weight = 1;  // The bytes that a value gains by being read, for names, symbols and defaults.
  // For a union's branch that the reader has no type for: its values are only passed over, by the one child.
  bool mismatched = false;
  bool has_defaults = false;
  std::vector<const Step*> children;
  std::vector<Field> fields;       // As they were written.
  std::vector<std::string> names;  // Of the reader's fields.
  // For each of the reader's fields its default, or for each of the writer's symbols its text or an error.
  std::vector<Value> values;
};

// Encodes a field's default as any other value is. False if it is not of the type.
bool put_default(Value json, const Node& type, Buffer& out, size_t depth);

// A writer's schema matched to a reader's, by the rules of the specification. Thread-safe.
class Resolution {
 public:
  // Throws an Error whose message reads as the end of a sentence.
  Resolution(const Schema& writer, const Schema& reader);
  Resolution(const Resolution&) = delete;
  Resolution& operator=(const Resolution&) = delete;

  // Of a record.
  const Step& root() const { return *root_; }

 private:
  Arena arena_;
  std::deque<Step> steps_;
  const Step* root_;
};

}  // namespace penstock::avro
