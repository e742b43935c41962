#include "flow/functions.h"

#include "base/units.h"
#include "expr/javascript.h"

namespace penstock::flow {

Options<FunctionConfig> FunctionConfig::options() {
  const JavaScriptLimits limits;
  return Options<FunctionConfig>()
      .add("file", &FunctionConfig::file, "The file that defines it.")
      .holds(kinds::path)
      .shorthand()
      .add("script", &FunctionConfig::script, "Its source, instead of a file.")
      .add("max_time", &FunctionConfig::max_time, "The processor time that one call may take.")
      .by_default(format_duration(limits.time_per_call))
      .add("max_memory", &FunctionConfig::max_memory, "The memory that it may use on each thread.")
      .by_default(format_size(limits.memory));
}

FunctionPtr FunctionConfig::load(const Text& name, const Flow& flow, FileSystem& files) const {
  if (file.has_value() == script.has_value()) {
    throw Error::authoring("A function has either a 'file' or a 'script'", name.where);
  }
  const Location code = script ? script->code() : located(file->where, [&] {
    const auto source = read_source(files, flow.folder_for(*file) + file->value, flow.settings.limits());
    return Location{source, 0, source->text.size()};
  });
  return make_javascript_function(name.value, code, {max_time.ticks, max_memory.bytes});
}

}  // namespace penstock::flow
