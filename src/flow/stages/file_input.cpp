// Inputs of type `file`.

#include <utility>

#include "base/text.h"
#include "connectors/file/file_source.h"
#include "flow/stages/file_options.h"
#include "flow/stages/input.h"
#include "flow/stages/stages.h"
#include "formats/streams/input_stream.h"

namespace penstock::flow {
namespace {

struct Encoding {
  static constexpr std::string_view form_name = "encoding";
  static Encoding parse(const Text& text) {
    check_encoding(text.value);
    return {text.value};
  }
  std::string name;
};

constexpr std::string_view glob_characters = "*?[{\\";

std::string escape_glob(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (glob_characters.contains(c)) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

struct FileInput : FileOptions, InputOptions {
  Text pattern;
  Encoding encoding;
  Text reader_schema;
  bool keep_empty_rows = false;
  std::optional<bool> live;

  static StageInfo info() {
    return {Role::input, "file", "Reads files in the order of their paths, or standard input.",
            "{path: calls/, pattern: '*.jsonl', timestamp_by: CallRecTime}"};
  }
  static Options<FileInput> options() {
    Options<FileInput> options;
    options.add("path", &FileInput::path, "A file, a folder with all below it, a glob, or `-` for standard input.")
        .required()
        .add("pattern", &FileInput::pattern, "For a folder: a glob that the names of its files must match.")
        .add("format", &FileInput::format, "By default each file's extension says, and standard input is JSON.")
        .add("compression", &FileInput::compression,
             "Of text files: `gzip`, `zstd`, `bzip2`, `xz` or `none`. By default an extension such as `.gz` says.")
        .add("encoding", &FileInput::encoding,
             "Of text with no byte-order mark, such as `windows-1252`, instead of UTF-8.")
        .add("reader_schema", &FileInput::reader_schema,
             "An Avro schema to read files as: its JSON, or the path of an `.avsc` file.")
        .add("delimiter", &FileInput::delimiter, "Between CSV cells, or `tab`. By default the first lines show it.")
        .add("header", &FileInput::header, "Whether a CSV file starts with the names of its fields.")
        .by_default("true")
        .add("keep_empty_rows", &FileInput::keep_empty_rows,
             "Keeps CSV rows whose cells are all empty, and empty lines of text.")
        .by_default("false")
        .add("live", &FileInput::live, "Takes rows as they come. `--live` sets it for inputs that do not.");
    return add_input_options(options);
  }

  void lower(Lowering& stage) const {
    require_path();
    std::string folder = stage.flow.folder_for(path);
    if (path.value.find_first_of(glob_characters) != std::string::npos) folder = escape_glob(folder);
    FileSourceConfig config{folder + path.value, pattern.value, format.format, format_options()};
    config.options.keep_empty_rows = keep_empty_rows;
    config.options.encoding = encoding.name;
    config.options.reader_schema = read_avro_schema(stage, reader_schema);
    if (compression.chosen) check_whole_file_compression(*compression.chosen);
    const std::string place = is_standard_stream() ? "standard input" : config.path;
    if (is_standard_stream()) require_unshared(stage.assembly.inputs, place, path.where);
    if (is_standard_stream() && live.value_or(stage.flow.files_are_live && !reference)) {
      return add_source(stage, make_pipe_source(std::move(config)),
                        {place, Liveness::live_in_order, "a crash loses what was read since the last checkpoint"});
    }
    add_source(stage, make_file_source(std::move(config)), {place});
  }
};

}  // namespace

StageType file_input() { return describe_stage<FileInput>(); }

}  // namespace penstock::flow
