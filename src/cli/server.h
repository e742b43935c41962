#pragma once

#include "cli/arguments.h"

namespace penstock::cli {

void serve(const ServerArguments& arguments);
// Prints a login link or an API token.
void give_access(const ServerArguments& arguments);

}  // namespace penstock::cli
