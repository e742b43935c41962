#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "base/file_system.h"

// The working files of an output in the state folder. A record is its kind (1 byte), the size of its content (8), an
// XXH3 of the content seeded with the kind (8), and the content.
namespace penstock {

// The numbers are stored. A change of form takes a new one.
enum class RecordKind : uint8_t { field_names = 1, rows = 2, folder = 3 };

void write_record(File& out, RecordKind kind, std::string_view content);
// Gives `use` each record's padded content. False if it stopped at one that is cut short or damaged.
bool read_records(File& in, uint64_t size, const std::function<void(RecordKind, std::string_view)>& use);

}  // namespace penstock
