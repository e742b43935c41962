#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/buffer.h"
#include "data/batch.h"
#include "data/row_layout.h"
#include "data/row_shape.h"

namespace penstock {

// The names of a row's fields.
class Header {
 public:
  explicit Header(std::vector<std::string> names);

  const std::vector<std::string>& names() const { return names_; }
  // `"name":` for each field, padded.
  const std::vector<std::string_view>& json_keys() const { return json_keys_; }

 private:
  std::vector<std::string> names_;
  Buffer key_bytes_;
  std::vector<std::string_view> json_keys_;
};

// Turns columns into the rows that users see. Names are worked out once for each set of fields. For one thread.
class RowAssembler {
 public:
  explicit RowAssembler(RowShape shape);

  // The values of a row, in the order of `header()`. Both last until the next call.
  std::span<const Value> assemble(const Batch& batch, Row row);
  const std::shared_ptr<const Header>& header() const { return recipe_->header; }

  // The header of rows whose stars have these names, one list for each star.
  std::shared_ptr<const Header> header_for(std::span<const std::vector<std::string>> star_names) const;

 private:
  // Where an output field's value is: in a column, or among the stars' values.
  struct Pick {
    enum class From : uint8_t { column, star, masked_star };
    From from;
    uint32_t index;
  };
  struct Recipe {
    std::shared_ptr<const Header> header;
    std::vector<Pick> picks;
    bool picks_stars_alone = false;  // All their values, in order.
  };
  // A star as found in the current row.
  struct Star {
    ColumnId column = 0;
    uint32_t layout_id = 0;
    uint64_t names_version = 0;
    const RowLayout* layout = nullptr;
    const std::vector<std::string>* layout_names = nullptr;
    const std::vector<std::string>* fixed_names = nullptr;
    std::vector<std::string_view> names;
  };

  // Returns whether its names are known to be those of the row before.
  bool expand(Star& star, Value value, Arena& arena);
  void choose_recipe();
  Recipe make_recipe(std::span<const std::vector<std::string>> star_names) const;

  RowShape shape_;
  std::vector<Star> stars_;
  std::vector<Value> star_values_;
  std::vector<Value> values_;
  Buffer signature_;  // Identifies the stars' names in the current row.
  std::string last_signature_;
  std::unordered_map<std::string, Recipe> recipes_;
  const Recipe* recipe_ = nullptr;
};

}  // namespace penstock
