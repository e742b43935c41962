#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "data/row_layout.h"

// How the layouts that `intern_layout` has numbered are carried to another process.
namespace penstock {

struct NumberedLayout {
  uint32_t id = 0;
  std::string description;
};

// In the order in which they became known, leaving out the first `skipped`.
std::vector<NumberedLayout> known_layouts(size_t skipped);
// Makes the id mean this layout. Throws if it already means another.
void adopt_layout(const NumberedLayout& layout, const std::function<std::unique_ptr<RowLayout>()>& make);

}  // namespace penstock
