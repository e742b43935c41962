#pragma once

#include "cli/arguments.h"

namespace penstock::cli {

void manage_hub(const HubArguments& arguments);

}  // namespace penstock::cli
