#pragma once

#include <string>
#include <string_view>

#include "server/json.h"

// Checks what callers send. Each function throws an ApiError that says where the fault is, but quotes no value.
namespace penstock::server {

// Refuses deep nesting, and more values than any operation needs.
Json parse_request_json(std::string_view text, std::string_view what);

// What `$ref` points at within the document, or else the object itself.
const Json& follow_reference(const Json& document, const Json& object);
const Json& follow_reference(const Json& document, Json&& object) = delete;

// Checks a value against the part of JSON Schema that the API uses, and fills in the defaults of its properties.
// An object takes no unknown key unless its schema has no properties, or has `additionalProperties`.
void validate(const Json& document, const Json& schema, Json& value, const std::string& place);

}  // namespace penstock::server
