#include "lang/dataflow/dataflow.h"

#include "data/json_text.h"
#include "plan/explain.h"
#include "plan/optimise.h"

// Any text is refused with an error that can be shown, or gives a plan. Calls of constants are computed on the way.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {  // NOLINT(readability-identifier-naming)
  using namespace penstock;
  if (!is_valid_utf8({data, size})) return 0;
  const Location text{std::make_shared<SourceText>("expression", std::string(data, size)), 0, size};
  const dataflow::Options options{.parameter = [](const std::string& name) { return name; }};
  const dataflow::Columns columns =
      text.text().starts_with("each") ? dataflow::Columns{.patterns = {text}} : dataflow::Columns{{{"v", text}}};
  Plan plan{.limits = {.max_record_size = 1 << 16}};
  plan.start_stage("rows");
  Relation rows = add_scan(plan, 0, "rows", false);
  try {
    RowShape shape = size % 4 == 0   ? dataflow::bind_groups({}, columns, rows, options, plan)
                     : size % 4 == 1 ? dataflow::bind_partitions({}, {}, columns.named, rows, options, plan)
                                     : dataflow::bind_columns(columns, true, rows, options, plan);
    shape.append_range(rows.shape);
    plan.add(Write{.shape = std::move(shape)}, {rows.node});
    optimise(plan);
    explain(plan);
  } catch (const Error& error) {
    error.diagnostic().render("error");
  }
  return 0;
}
