#pragma once

#include "cli/arguments.h"

namespace penstock::cli {

void generate(const Arguments& arguments);

}  // namespace penstock::cli
