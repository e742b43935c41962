#pragma once

#include <string_view>

#include "connectors/hub/log_writer.h"

namespace penstock::hub {

// Each text is a limit as people write it, `none`, or empty to leave that one as it is. Throws an authoring Error.
Retention changed_retention(Retention retention, std::string_view age, std::string_view size);

}  // namespace penstock::hub
