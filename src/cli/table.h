#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "runtime/sink.h"

namespace penstock::cli {

// Lays the first rows out as a table `width` columns wide, counts the rest, and shows it all on commit.
std::unique_ptr<Sink> make_table_sink(size_t width, std::function<void(std::string_view)> show);

}  // namespace penstock::cli
