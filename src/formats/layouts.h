#pragma once

#include <memory>
#include <string_view>

#include "base/buffer.h"
#include "data/packing.h"
#include "data/row_layout.h"

// Raw rows in saved state refer to their layouts by id, so a checkpoint also says what the ids mean.
namespace penstock {

void save_layouts(Buffer& out);
// Afterwards the ids mean what they did when they were saved. Throws if this version cannot rebuild a layout.
void restore_layouts(Unpacker& in);

// A layout's description is the name of its kind, then what these take, padded. Checkpoints hold descriptions, so
// their form must not change.
std::unique_ptr<RowLayout> make_json_layout(std::string_view details);
std::unique_ptr<RowLayout> make_text_layout(std::string_view details);
std::unique_ptr<RowLayout> make_csv_layout(std::string_view details);
std::unique_ptr<RowLayout> make_avro_layout(std::string_view details);
std::unique_ptr<RowLayout> make_packed_layout(std::string_view details);

}  // namespace penstock
