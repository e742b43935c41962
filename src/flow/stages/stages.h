#pragma once

#include "flow/stage_type.h"

// Every type of stage. Each is listed in stage_types().
namespace penstock::flow {

StageType file_input();
StageType file_output();

StageType sql_step();
StageType filter_step();
StageType select_step();
StageType derive_step();
StageType sort_step();
StageType mask_step();
StageType summarize_step();
StageType analyze_step();

}  // namespace penstock::flow
