#pragma once

#include <string>
#include <vector>

#include "expr/function.h"

// Functions that take text apart, for the parse step. Text that does not fit is an error.
namespace penstock {

// One whose result is a record of these fields.
struct RecordParser {
  FunctionPtr function;
  std::vector<std::string> fields;
};

// Of text.
FunctionPtr make_json_parser();
// Of text, in which it searches, and the pattern as a constant. The fields are the named groups, as cells.
// Throws an authoring Error.
RecordParser make_regex_parser(const std::string& pattern, const Limits& limits);
// Of a message after RFC 5424 or RFC 3164, and about when it came. The latter's times have no year and no zone: they
// are in `zone`, and as late as they can be without lying more than a day ahead. Throws an authoring Error.
RecordParser make_syslog_parser(const std::string& zone);

}  // namespace penstock
