// Outputs of type `file`.

#include <utility>

#include "connectors/file/file_sink.h"
#include "flow/fields.h"
#include "flow/stages/file_options.h"
#include "flow/stages/stages.h"
#include "plan/ancestry.h"

namespace penstock::flow {

template <>
inline constexpr Choices<JsonStyle> choices<JsonStyle> = {
    {"lines", JsonStyle::lines}, {"array", JsonStyle::array}, {"pretty", JsonStyle::pretty}};

namespace {

struct FileOutput : FileOptions, DeclaredFields {
  JsonStyle json_style{};
  uint64_t max_records = 0;
  Size max_size;
  Period max_age;
  Text time_zone;

  static StageInfo info() {
    return {.role = Role::output,
            .name = "file",
            .description = "Writes files, each of which appears whole or not at all, or standard output.",
            .example = "{path: 'lake/{State}/{datetime:yyyy-MM-dd}/', format: json, max_records: 5000}",
            .title = "Files",
            .group = groups::storage};
  }
  static Options<FileOutput> options() {
    Options<FileOutput> options;
    options
        .add("path", &FileOutput::path,
             "A file, a folder that ends in `/`, or `-` for standard output. `{datetime:PATTERN}`, `{date}` and "
             "`{time}` stand for the row's time, `{name}` for a field, and `{{` and `}}` for braces.")
        .holds(kinds::path)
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
        .add("max_age", &FileOutput::max_age,
             "Closes a file this long after its first row. In a live job `1m`, unless the path names one file.")
        .add("time_zone", &FileOutput::time_zone, "The IANA zone of times in the path, instead of UTC.");
    return add_field_options(
        options, "Fields to convert, and to spell by their format. A row in which one does not fit is rejected.");
  }

  void lower(Lowering& stage) const {
    require_path();
    FileSinkConfig config{.format = format.format,
                          .options = format_options(),
                          .max_records = max_records,
                          .max_size = max_size.bytes,
                          .max_age = max_age.ticks};
    config.never_replaces = stage.flow.replays_rejects;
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
    const bool live = is_live(stage.plan, stage.rows.node);
    const bool names_its_files = path.value.ends_with('/') || max_records > 0 || max_size.bytes > 0 ||
                                 max_age.ticks > 0 || (live && !config.path.is_fixed());
    if (is_standard_stream() && live) located(path.where, [&] { check_streamable(config); });
    if (is_standard_stream()) require_unshared(stage.assembly.outputs, place, path.where);
    stage.assembly.outputs.push_back({stage.spec.name.value, place, guarantee(names_its_files, live)});
    const bool is_displayed = is_standard_stream() && !live && stage.assembly.make_display &&
                              format.format == nullptr && json_style == JsonStyle::lines && !compression.chosen;
    stage.assembly.streams_to_standard_output |= is_standard_stream() && !is_displayed;
    stage.assembly.job.sinks.push_back(is_displayed ? stage.assembly.make_display() : located(path.where, [&] {
      return make_file_sink(std::move(config));
    }));
  }

  std::string guarantee(bool names_its_files, bool live) const {
    const bool is_stream =
        is_standard_stream() || path.value.starts_with("/dev/std") || path.value.starts_with("/dev/fd/");
    if (live) {
      if (is_stream)
        return "at least once; rows are printed as they come, and again if a crash comes before their checkpoint";
      if (names_its_files) return "exactly once; files appear whole, after the checkpoint that follows their closing";
      return "exactly once; the file appears whole when the job stops, and gains rows each time it is resumed";
    }
    if (is_stream) return "exactly once if the run succeeds; rows printed before a failure stay printed";
    if (names_its_files)
      return "exactly once in each run, or in all runs on one --state; files appear whole, and another run adds files "
             "of its own";
    return "exactly once; the file appears whole when the run succeeds, and replaces an older one, or gains rows if an "
           "earlier run on the same --state wrote it";
  }
};

}  // namespace

StageType file_output() { return describe_stage<FileOutput>(); }

}  // namespace penstock::flow
