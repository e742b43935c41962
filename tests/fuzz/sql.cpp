#include "lang/sql/sql.h"

#include "plan/explain.h"
#include "plan/optimise.h"

// Any text is refused with an error that can be shown, or gives a plan.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {  // NOLINT(readability-identifier-naming)
  using namespace penstock;
  const Location script{std::make_shared<SourceText>("query", std::string(data, size)), 0, size};
  Plan plan;
  plan.start_stage("query");
  const std::vector<sql::NamedRelation> sources = {
      {"a", add_scan(plan, 0, "a", false)}, {"b", add_scan(plan, 1, "b", false)}, {"r", add_scan(plan, 2, "r", true)}};
  try {
    for (const sql::NamedRelation& output : sql::bind_script(script, sources, {.replay = size % 4 == 0}, plan)) {
      plan.add(Write{.shape = output.relation.shape}, {output.relation.node});
    }
    optimise(plan);
    explain(plan);
  } catch (const Error& error) {
    error.diagnostic().render("error");
  }
  return 0;
}
