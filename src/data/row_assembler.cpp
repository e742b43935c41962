#include "data/row_assembler.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "base/text.h"
#include "data/convert.h"
#include "data/json_text.h"
#include "data/nested.h"

namespace penstock {
namespace {

// Rows whose field names never repeat must not fill memory.
constexpr size_t max_recipes = 512;

}  // namespace

Header::Header(std::vector<std::string> names) : names_(std::move(names)) {
  std::vector<size_t> ends;
  for (const std::string& name : names_) {
    append_json(key_bytes_, Value::text(Buffer(name).view()));
    key_bytes_.put(':');
    ends.push_back(key_bytes_.size());
  }
  size_t start = 0;
  for (const size_t end : ends) {
    json_keys_.push_back(key_bytes_.view().substr(start, end - start));
    start = end;
  }
}

RowAssembler::RowAssembler(RowShape shape) : shape_(std::move(shape)) {
  for (const RowPart& part : shape_) {
    if (part.is_star()) stars_.push_back({.column = part.column});
  }
}

std::span<const Value> RowAssembler::assemble(const Batch& batch, Row row) {
  if (!stars_.empty() || recipe_ == nullptr) {
    star_values_.clear();
    bool same_names = recipe_ != nullptr;
    for (Star& star : stars_) same_names &= expand(star, batch.columns[star.column][row], *batch.arena);
    if (!same_names) choose_recipe();
  }
  if (recipe_->picks_stars_alone) return star_values_;
  Value* out = values_.data();
  const Value* star_values = star_values_.data();
  const Column* columns = batch.columns.data();
  for (const Pick pick : recipe_->picks) {
    if (pick.from == Pick::From::star) {
      *out++ = star_values[pick.index];
    } else if (pick.from == Pick::From::column) {
      *out++ = columns[pick.index][row];
    } else {
      *out++ = mask_whole(star_values[pick.index], *batch.arena);
    }
  }
  return values_;
}

[[gnu::always_inline]] inline bool RowAssembler::expand(Star& star, Value value, Arena& arena) {
  star.names.clear();
  star.fixed_names = nullptr;
  uint64_t last_version = std::exchange(star.names_version, 0);
  if (value.type() == Type::raw_row) {
    if (star.layout == nullptr || star.layout_id != value.layout()) {
      last_version = 0;
      star.layout_id = value.layout();
      star.layout = &layout_by_id(star.layout_id);
      star.layout_names = star.layout->fixed_names();
    }
    star.fixed_names = star.layout_names;
    star.layout->expand(value.bytes(), arena, star_values_, star.names);
    star.names_version = star.fixed_names != nullptr ? 1 : star.layout->names_version();
  } else if (value.type() == Type::record) {
    for (const Field& field : fields_of(value)) {
      star.names.push_back(field.name);
      star_values_.push_back(field.value);
    }
  }
  return last_version != 0 && last_version == star.names_version;
}

void RowAssembler::choose_recipe() {
  signature_.clear();
  for (const Star& star : stars_) {
    for (const std::string_view name : star.names) pack(signature_, Value::text(name));
    pack(signature_, star.fixed_names == nullptr ? Value() : Value::integer(star.layout_id));
  }
  if (recipe_ != nullptr && signature_.view() == last_signature_) return;
  last_signature_ = signature_.view();
  auto found = recipes_.find(last_signature_);
  if (found == recipes_.end()) {
    std::vector<std::vector<std::string>> star_names;
    star_names.reserve(stars_.size());
    for (const Star& star : stars_) {
      star_names.push_back(star.fixed_names != nullptr
                               ? *star.fixed_names
                               : std::vector<std::string>(star.names.begin(), star.names.end()));
    }
    if (recipes_.size() == max_recipes) recipes_.clear();
    found = recipes_.emplace(last_signature_, make_recipe(star_names)).first;
  }
  recipe_ = &found->second;
  values_.resize(recipe_->picks.size());
}

RowAssembler::Recipe RowAssembler::make_recipe(std::span<const std::vector<std::string>> star_names) const {
  std::vector<std::string> names;
  std::vector<Pick> picks;
  std::unordered_set<std::string> taken;
  uint32_t next_value = 0;
  for (const RowPart& part : shape_) {
    if (!part.is_star()) {
      if (!taken.insert(fold_name(*part.name)).second) continue;
      names.push_back(*part.name);
      picks.push_back({Pick::From::column, part.column});
      continue;
    }
    // A name that one star has twice is passed on twice, as it came.
    std::unordered_set<std::string> own;
    for (const std::string& name : star_names.front()) {
      Pick pick{Pick::From::star, next_value++};
      std::string folded = fold_name(name);
      const auto edit = std::ranges::find_if(part.edits, [&](const FieldEdit& e) { return same_name(e.name, name); });
      if (taken.contains(folded) || (edit != part.edits.end() && !edit->replacement)) continue;
      const bool repeat = !own.insert(std::move(folded)).second;
      if (edit != part.edits.end()) {
        pick = repeat && edit->masks ? Pick{Pick::From::masked_star, pick.index}
                                     : Pick{Pick::From::column, *edit->replacement};
      }
      names.push_back(name);
      picks.push_back(pick);
    }
    taken.merge(own);
    star_names = star_names.subspan(1);
  }
  const bool stars_alone =
      picks.size() == next_value && std::ranges::all_of(picks, [](Pick pick) { return pick.from == Pick::From::star; });
  return {std::make_shared<const Header>(std::move(names)), std::move(picks), stars_alone};
}

std::shared_ptr<const Header> RowAssembler::header_for(std::span<const std::vector<std::string>> star_names) const {
  return make_recipe(star_names).header;
}

}  // namespace penstock
