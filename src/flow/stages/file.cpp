// Inputs and outputs of type `file`.

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "connectors/file/file_sink.h"
#include "connectors/file/file_source.h"
#include "flow/stages/input.h"
#include "flow/stages/stages.h"
#include "formats/avro/avro.h"
#include "formats/streams/input_stream.h"

namespace penstock::flow {

template <>
inline constexpr Choices<JsonStyle> choices<JsonStyle> = {
    {"lines", JsonStyle::lines}, {"array", JsonStyle::array}, {"pretty", JsonStyle::pretty}};

namespace {

struct FormatName {
  static constexpr std::string_view form_name = "format";
  static FormatName parse(const Text& text) {
    if (const Format* format = find_format(fold_name(text.value))) return {format};
    throw Error::authoring(fmt::format("There is no format '{}'", text.value), {}, suggest(text.value, format_names()));
  }
  const Format* format = nullptr;
};

struct CompressionName {
  static constexpr std::string_view form_name = "compression";
  static CompressionName parse(const Text& text) {
    return {static_cast<Compression>(read_choice(compression_names(), text))};
  }
  std::optional<Compression> chosen;
};

struct Encoding {
  static constexpr std::string_view form_name = "encoding";
  static Encoding parse(const Text& text) {
    check_encoding(text.value);
    return {text.value};
  }
  std::string name;
};

struct Delimiter {
  static constexpr std::string_view form_name = "character";
  static Delimiter parse(const Text& text) {
    if (text.value == "tab" || text.value == "\\t") return {'\t'};
    if (text.value.size() == 1 && !std::string_view("\"\r\n").contains(text.value[0])) return {text.value[0]};
    throw Error::authoring("A delimiter is one ASCII character, and no quote or line end", {},
                           "Write ';', '|' or tab.");
  }
  std::optional<char> character;
};

// What reading and writing share.
struct FileOptions {
  Text path;
  FormatName format;
  Delimiter delimiter;
  bool header = true;
  CompressionName compression;

  bool is_standard_stream() const { return path.value == FileSystem::standard_stream; }
  void require_path() const {
    if (path.value.empty()) throw Error::authoring("The path is empty", path.where, "Give a file, a folder, or -.");
  }
  FormatOptions format_options() const {
    return {.delimiter = delimiter.character, .header = header, .compression = compression.chosen};
  }
};

void require_unshared(const std::vector<Endpoint>& others, const std::string& place, const Location& where) {
  for (const Endpoint& other : others) {
    if (other.place != place) continue;
    throw Error::authoring(fmt::format("'{}' already uses {}", other.stage, place), where,
                           "Give each a path of its own.");
  }
}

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
        .by_default("false");
    return add_input_options(options);
  }

  void lower(Lowering& stage) const {
    require_path();
    std::string folder = stage.flow.folder_for(path);
    if (path.value.find_first_of(glob_characters) != std::string::npos) folder = escape_glob(folder);
    FileSourceConfig config{folder + path.value, pattern.value, format.format, format_options()};
    config.options.keep_empty_rows = keep_empty_rows;
    config.options.encoding = encoding.name;
    config.options.reader_schema = located(reader_schema.where, [&] { return schema_json(stage); });
    if (compression.chosen) check_whole_file_compression(*compression.chosen);
    const std::string place = is_standard_stream() ? "standard input" : config.path;
    if (is_standard_stream()) require_unshared(stage.assembly.inputs, place, path.where);
    add_source(stage, make_file_source(std::move(config)), {place});
  }

  std::string schema_json(const Lowering& stage) const {
    if (reader_schema.value.empty() || reader_schema.incomplete) return {};
    std::string json = reader_schema.value;
    if (trim(json).find_first_of("{[\"") != 0) {
      json = read_source(*stage.flow.files, stage.flow.folder_for(reader_schema) + json, stage.plan.limits)->text;
    }
    check_avro_schema(json);
    return json;
  }
};

struct FileOutput : FileOptions, DeclaredFields {
  JsonStyle json_style{};
  uint64_t max_records = 0;
  Size max_size;
  Text time_zone;

  static StageInfo info() {
    return {Role::output, "file", "Writes files, each of which appears whole or not at all, or standard output.",
            "{path: 'lake/{State}/{datetime:yyyy-MM-dd}/', format: json, max_records: 5000}"};
  }
  static Options<FileOutput> options() {
    Options<FileOutput> options;
    options
        .add("path", &FileOutput::path,
             "A file, a folder that ends in `/`, or `-` for standard output. `{datetime:PATTERN}`, `{date}` and "
             "`{time}` stand for the row's time, `{name}` for a field, and `{{` and `}}` for braces.")
        .required()
        .add("format", &FileOutput::format, "By default the extension says; a folder or stream gets JSON Lines.")
        .add("compression", &FileOutput::compression,
             "`gzip`, `zstd`, `bzip2`, `xz`, `snappy`, `deflate` or `none`. By default an extension such as `.gz` "
             "says; Avro gets `deflate` and Parquet `snappy`.")
        .add("delimiter", &FileOutput::delimiter, "Between CSV cells, or `tab`.")
        .add("header", &FileOutput::header, "Whether a CSV file starts with the names of its fields.")
        .by_default("true")
        .add("json_style", &FileOutput::json_style, "How JSON records are laid out.")
        .by_default("lines")
        .add("max_records", &FileOutput::max_records, "Starts a new file after this many rows.")
        .add("max_size", &FileOutput::max_size, "Starts a new file once one has reached this size, before compression.")
        .add("time_zone", &FileOutput::time_zone, "The IANA zone of times in the path, instead of UTC.");
    return add_field_options(
        options, "Fields to convert, and to spell by their format. A row in which one does not fit is rejected.");
  }

  void lower(Lowering& stage) const {
    require_path();
    FileSinkConfig config{
        .format = format.format, .options = format_options(), .max_records = max_records, .max_size = max_size.bytes};
    config.options.json_style = json_style;
    located(time_zone.where, [&] { return PathPattern("{date}", time_zone.value); });
    config.path = located(path.where, [&] {
      return PathPattern(PathPattern::escape(stage.flow.folder_for(path)) + path.value, time_zone.value);
    });
    if (path.incomplete && config.format == nullptr) config.format = find_format("json");

    apply_fields(stage, &Declaration::write);
    Write write{.output = stage.assembly.outputs.size(), .shape = stage.rows.shape};
    for (const std::string& field : config.path.fields()) {
      write.routing.push_back(resolve_field_or_warn(stage.plan, write.shape, {.name = field, .where = path.where}));
    }
    write.shape = stage.own_fields();
    stage.add(std::move(write));

    const std::string place = is_standard_stream() ? "standard output" : config.path.text();
    const bool names_its_files = path.value.ends_with('/') || max_records > 0 || max_size.bytes > 0;
    if (is_standard_stream()) require_unshared(stage.assembly.outputs, place, path.where);
    stage.assembly.outputs.push_back({stage.spec.name.value, place, guarantee(names_its_files)});
    const bool is_displayed = is_standard_stream() && stage.assembly.make_display && format.format == nullptr &&
                              json_style == JsonStyle::lines && !compression.chosen;
    stage.assembly.streams_to_standard_output |= is_standard_stream() && !is_displayed;
    stage.assembly.job.sinks.push_back(is_displayed ? stage.assembly.make_display() : located(path.where, [&] {
      return make_file_sink(std::move(config));
    }));
  }

  std::string guarantee(bool names_its_files) const {
    if (is_standard_stream()) return "exactly once if the run succeeds; rows printed before a failure stay printed";
    if (names_its_files) return "exactly once in each run; files appear whole, and another run adds files of its own";
    return "exactly once; the file appears whole when the run succeeds, and replaces an older one";
  }
};

}  // namespace

StageType file_input() { return describe_stage<FileInput>(); }
StageType file_output() { return describe_stage<FileOutput>(); }

}  // namespace penstock::flow
