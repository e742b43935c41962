#include "data/row_layout.h"

#include <map>
#include <mutex>

#include "base/error.h"

namespace penstock {
namespace {

struct Layouts {
  std::mutex mutex;
  std::map<std::string, uint32_t> ids;
  std::vector<std::unique_ptr<RowLayout>> all;
};

Layouts& layouts() {
  static Layouts instance;
  return instance;
}

}  // namespace

uint32_t intern_layout(const std::string& description, const std::function<std::unique_ptr<RowLayout>()>& make) {
  Layouts& known = layouts();
  const std::scoped_lock lock(known.mutex);
  if (const auto found = known.ids.find(description); found != known.ids.end()) return found->second;
  if (known.all.size() == size_t{1} << 24) throw Error::failure("The inputs have over 16 million different headers");
  known.all.push_back(make());
  return known.ids[description] = static_cast<uint32_t>(known.all.size() - 1);
}

const RowLayout& layout_by_id(uint32_t id) {
  Layouts& known = layouts();
  const std::scoped_lock lock(known.mutex);
  return *known.all[id];
}

}  // namespace penstock
