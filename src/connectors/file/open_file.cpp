#include "connectors/file/open_file.h"

#include <utility>

namespace penstock {

OpenFile::OpenFile(const InputFile& listed, Position first, const FormatOptions& options, const DecodeRequest& request,
                   Surroundings& surroundings)
    : input(listed), start(first), name(Value::text(listed.name())), file(surroundings.files.open(listed.path)) {
  const Format& format = *input.format;
  stream.emplace(*file, input.is_stream(), input.name(),
                 InputStream::Options{input.compression, format.is_text, options.encoding});
  if (stream->is_verbatim() && !input.is_stream()) stream.reset();
  if (format.open_table == nullptr) {
    cutter.emplace(format.open(options, request, input.name()), input.name(), request.limits.max_record_size);
    return;
  }
  uint64_t size = input.status.size;
  if (stream) {
    // A table is read from its end.
    std::unique_ptr<File> copy = surroundings.files.create_scratch(surroundings.spill_folder);
    size = stream->copy_to(*copy);
    stream.reset();
    file = std::move(copy);
  }
  table = format.open_table(*file, size, request, input.name());
}

void OpenFile::claim(uint64_t size) {
  claimed += size;
  ++claimed_chunks;
  if (table) {
    progress = claimed == table->rows()
                   ? input.status.size
                   : static_cast<uint64_t>(__uint128_t{input.status.size} * claimed / table->rows());
  } else {
    progress = stream ? stream->bytes_taken() : claimed;
  }
}

}  // namespace penstock
