#include "data/row_layout.h"

#include <xxhash.h>

#include <algorithm>
#include <deque>
#include <mutex>
#include <ranges>
#include <unordered_map>

#include "base/error.h"
#include "data/layout_table.h"

namespace penstock {
namespace {

using MakeLayout = std::function<std::unique_ptr<RowLayout>()>;

constexpr uint32_t id_count = uint32_t{1} << 24;
// These may be in use before any state is restored, so their ids are their own.
constexpr std::string_view fixed_descriptions[] = {"json", "text"};
constexpr uint32_t fixed_count = std::size(fixed_descriptions);

class LayoutTable {
 public:
  uint32_t intern(const std::string& description, const MakeLayout& make) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = ids_.find(description); found != ids_.end()) return found->second;
    const uint32_t id = free_id(description);
    add({id, description}, make);
    return id;
  }

  void adopt(const NumberedLayout& layout, const MakeLayout& make) {
    const std::scoped_lock lock(mutex_);
    const auto found = by_id_.find(layout.id);
    if (found == by_id_.end()) return add(layout, make);
    if (found->second->numbered.description != layout.description) {
      throw Error::failure("A checkpoint refers to a file's header by a number that this process uses for another",
                           "Resume the job in a process of its own.");
    }
  }

  const RowLayout& at(uint32_t id) {
    const std::scoped_lock lock(mutex_);
    return *by_id_.at(id)->layout;
  }

  std::vector<NumberedLayout> after(size_t skipped) {
    const std::scoped_lock lock(mutex_);
    return entries_ | std::views::drop(skipped) | std::views::transform(&Entry::numbered) |
           std::ranges::to<std::vector>();
  }

 private:
  struct Entry {
    NumberedLayout numbered;
    std::unique_ptr<RowLayout> layout;
  };

  // Starting from a hash makes it unlikely that two processes use one id for different layouts.
  uint32_t free_id(std::string_view description) const {
    if (const auto* fixed = std::ranges::find(fixed_descriptions, description); fixed != std::end(fixed_descriptions)) {
      return static_cast<uint32_t>(fixed - fixed_descriptions);
    }
    if (entries_.size() >= id_count / 2) throw Error::failure("The inputs have over 8 million different headers");
    auto id = static_cast<uint32_t>(XXH3_64bits(description.data(), description.size()) % id_count);
    while (id < fixed_count || by_id_.contains(id)) id = (id + 1) % id_count;
    return id;
  }

  void add(const NumberedLayout& numbered, const MakeLayout& make) {
    const Entry& entry = entries_.emplace_back(numbered, make());
    by_id_[numbered.id] = &entry;
    ids_.emplace(entry.numbered.description, numbered.id);
  }

  std::mutex mutex_;
  std::deque<Entry> entries_;
  std::unordered_map<uint32_t, const Entry*> by_id_;
  std::unordered_map<std::string_view, uint32_t> ids_;
};

LayoutTable& layouts() {
  static LayoutTable instance;
  return instance;
}

}  // namespace

uint32_t intern_layout(const std::string& description, const MakeLayout& make) {
  return layouts().intern(description, make);
}

const RowLayout& layout_by_id(uint32_t id) { return layouts().at(id); }

std::vector<NumberedLayout> known_layouts(size_t skipped) { return layouts().after(skipped); }

void adopt_layout(const NumberedLayout& layout, const MakeLayout& make) { layouts().adopt(layout, make); }

}  // namespace penstock
