#include "cli/generate.h"

#include <fmt/format.h>

#include <utility>

#include "base/interrupt.h"
#include "base/units.h"
#include "cli/report.h"
#include "cli/requests.h"
#include "cli/terminal.h"
#include "flow/compile.h"
#include "formats/format.h"
#include "runtime/pending_file.h"
#include "samples/sample_input.h"

namespace penstock::cli {
namespace {

void announce(const Arguments& arguments, const SampleOptions& options) {
  if (options.rate == 0 || arguments.sample_path == FileSystem::standard_stream) return;
  tell(fmt::format(
      "Generating {}{}; Ctrl-C stops\n", arguments.subject,
      options.rows == SampleOptions::endless ? "" : fmt::format(" ({})", format_count(options.rows, "row"))));
}

void generate_to_stage(const Arguments& arguments, const SampleOptions& options) {
  flow::CompiledFlow compiled(sample_flow(arguments.subject, options, requested_sample_output(arguments)));
  announce(arguments, options);
  const RunReport report = std::move(compiled).run({.threads = 1});
  for (const Diagnostic& warning : report.warnings) tell(warning, "warning");
  tell(describe_rejects(report));
  if (report.failure) throw Error(*report.failure);
  tell(fmt::format("Wrote {}\n", format_count(report.rows_written, "message")));
  if (report.rows_rejected > 0) throw Error::failure("The output refused some of the samples");
}

void check_file_format(const Arguments& arguments) {
  if (!arguments.output_formats.empty() || !arguments.output_options.empty()) {
    throw Error::authoring("--output-format and --output-option are for a topic", {},
                           "'penstock query' can convert a file.");
  }
  const std::string extension = sample_extension(arguments.subject);
  const std::string& path = arguments.sample_path;
  const Format* named = find_format(extension_of(path));
  const bool other_format = named != nullptr && named->open != find_format(extension)->open;
  if (other_format || compression_by_name(path) != Compression::none) {
    throw Error::authoring(
        fmt::format("The {} sample is {}, but {} says otherwise", arguments.subject, extension, path), {},
        fmt::format("End the name in .{}. 'penstock query' can convert the file.", extension));
  }
}

void write_whole_file(SampleStream& samples, const std::string& path) {
  PendingFile file(local_file_system(), path, FileSystem::usual_permissions, "");
  file.write(samples.header());
  for (Buffer lines; samples.next(lines);) {
    throw_if_interrupted();
    file.write(lines.view());
  }
  file.sync();
  file.commit();
}

void append_to_file(SampleStream& samples, const std::string& path) {
  FileSystem& files = local_file_system();
  const std::optional<FileStatus> found = files.status(path);
  if (!found) files.make_folders(folder_of(path));
  const std::unique_ptr<File> file =
      found ? files.open_to_append(path) : files.create(path, FileSystem::usual_permissions);
  if (!found || found->size == 0) file->write(samples.header());
  for (Buffer lines; samples.next(lines);) file->write(lines.view());
}

}  // namespace

void generate(const Arguments& arguments) {
  const SampleOptions options = requested_samples(arguments);
  sample_extension(arguments.subject);  // Refuses an unknown kind.
  std::optional<GentleStop> stops_in_good_order;
  if (options.rate > 0) stops_in_good_order.emplace();
  if (arguments.sample_path.contains("://")) {
    generate_to_stage(arguments, options);
    return;
  }
  check_file_format(arguments);
  announce(arguments, options);
  SampleStream samples(arguments.subject, options);
  (options.rate > 0 ? append_to_file : write_whole_file)(samples, arguments.sample_path);
}

}  // namespace penstock::cli
