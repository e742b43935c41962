#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "data/value.h"

namespace penstock {

// How a record is spelled: what it takes to decode one apart from its file or message.
struct RecordFormat {
  std::string name;  // json, csv, text, avro, parquet; or message, for one that only its input knows how to decode.
  std::vector<std::string> header;  // Of CSV.
  std::string delimiter;            // Of CSV, with the space that follows it, if one does.
  std::string schema;               // Of Avro: the writer's.

  bool operator==(const RecordFormat&) const = default;
};

// How to read the bytes of a raw row: a format, with what it needs besides, such as a CSV header. Thread-safe.
class RowLayout {
 public:
  virtual ~RowLayout() = default;
  // The names of every row's fields; null when each row brings its own.
  virtual const std::vector<std::string>* fixed_names() const = 0;
  // Whether people can read the bytes as they are.
  virtual bool is_text() const { return true; }
  // Of no name, unless the bytes are text or the row may lack fields.
  virtual RecordFormat format() const { return {}; }
  // Appends the fields of a row that its decoder accepted. `names` is left alone when they are fixed.
  virtual void expand(std::string_view raw, Arena& arena, std::vector<Value>& values,
                      std::vector<std::string_view>& names) const = 0;
  // Of the row that this thread expanded last. Rows of one version have the same names, unless that is 0.
  virtual uint64_t names_version() const { return 0; }
};

// The number by which raw rows refer to the layout that `description` identifies. `make` runs the first time.
uint32_t intern_layout(const std::string& description, const std::function<std::unique_ptr<RowLayout>()>& make);
// Lives as long as the process.
const RowLayout& layout_by_id(uint32_t id);

}  // namespace penstock
