#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "base/arena.h"
#include "data/value.h"

namespace penstock {

// Where an object's fields are appended.
struct FieldLists {
  std::vector<Value>& values;
  std::vector<std::string_view>& names;
  Arena& arena;
};

// The fields of a chunk's rows, kept by the thread that decodes it. A row is otherwise parsed twice: once to check it,
// and again if it is taken apart. Keeping pays only when most rows are, so each chunk goes by the one before.
class KeptFields {
 public:
  KeptFields() = default;
  KeptFields(const KeptFields&) = delete;
  KeptFields& operator=(const KeptFields&) = delete;

  const FieldLists& lists() const { return lists_; }
  // Gives the fields added since the row before to this one.
  void end_row(std::string_view raw, uint64_t names_version) {
    rows_.push_back({raw.data(), values_.size(), names_version});
  }
  // Removes those that were given to no row.
  void drop_row() {
    values_.resize(rows_.empty() ? 0 : rows_.back().end);
    names_.resize(values_.size());
  }

  // Appends a row's fields and returns the version of its names; 0 if they were not kept.
  uint64_t recall(std::string_view raw, std::vector<Value>& to_values, std::vector<std::string_view>& to_names) {
    ++recalls_;
    if (next_ >= rows_.size() || rows_[next_].raw != raw.data()) [[unlikely]] {
      next_ = static_cast<size_t>(std::ranges::lower_bound(rows_, raw.data(), {}, &KeptRow::raw) - rows_.begin());
      if (next_ == rows_.size() || rows_[next_].raw != raw.data()) return 0;
    }
    const size_t start = next_ == 0 ? 0 : rows_[next_ - 1].end;
    const KeptRow& row = rows_[next_++];
    to_values.append_range(std::span(values_).subspan(start, row.end - start));
    to_names.append_range(std::span(names_).subspan(start, row.end - start));
    return row.names_version;
  }

  // Comes when a chunk's bytes go away. Returns how many rows were asked for.
  size_t forget() {
    rows_.clear();
    drop_row();
    arena_.reset();
    next_ = 0;
    return std::exchange(recalls_, 0);
  }

 private:
  struct KeptRow {
    const char* raw;
    size_t end;
    uint64_t names_version;
  };

  std::vector<Value> values_;
  std::vector<std::string_view> names_;
  Arena arena_;
  FieldLists lists_{values_, names_, arena_};
  std::vector<KeptRow> rows_;
  size_t next_ = 0;
  size_t recalls_ = 0;
};

}  // namespace penstock
