#pragma once

#include <string_view>

#include "data/value.h"
#include "expr/workspace.h"

// Changes to padded text that both expression languages offer, in forms of their own.
namespace penstock {

enum class LetterCase : uint8_t { lower, upper };
// Character by character, in no particular language.
void append_in_case(std::string_view text, LetterCase wanted, Workspace& out);

// An empty `old` changes nothing.
Value replace_all(std::string_view text, std::string_view old, std::string_view replacement, Workspace& out);
// Each character that is in `from` becomes the one at the same place in `to`, or nothing if that is too short.
Value translate(std::string_view text, std::string_view from, std::string_view to, Workspace& out);

}  // namespace penstock
