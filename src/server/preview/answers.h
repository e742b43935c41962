#pragma once

#include "server/json.h"
#include "server/preview/check.h"
#include "server/preview/preview.h"

// The JSON of openapi.yaml's schemas.
namespace penstock::server::preview {

Json problems_json(const Problems& problems);
Json check_json(const std::vector<StageCheck>& stages, const Problems& problems, const flow::Flow& flow);
Json plan_json(const std::vector<PlanNode>& nodes, const Problems& problems);
Json preview_json(const Preview& preview, size_t limit, const Problems& problems);
Json sample_info_json(const UsedSample& sample);

Json rows_json(const Capture& capture, size_t limit);
Json fields_json(const Capture& capture);
// One JSON array, with a row on each line.
std::string rows_as_file(const Capture& capture);

}  // namespace penstock::server::preview
