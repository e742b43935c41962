#pragma once

#include <string>

// What is generated from the stages' descriptors.
namespace penstock::flow {

// Markdown.
std::string stage_reference();
// The JSON Schema of a flow file.
std::string flow_schema();

}  // namespace penstock::flow
