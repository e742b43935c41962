#include "server/jobs/snapshot.h"

#include <fmt/format.h>

#include "base/text.h"
#include "data/compare.h"
#include "server/parameters/values.h"

namespace penstock::server {
namespace {

std::string context_of(const std::string& draft) { return "job of " + draft; }

std::string digest_of(std::string_view text, const std::vector<ParameterValue>& values) {
  std::string meant;
  bool is_layout = false;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty() && !is_space(line.front()))
      is_layout = line.starts_with("layout:") || (is_layout && line.starts_with('}'));
    if (!is_layout) meant.append(line).push_back('\n');
  }
  meant.resize(meant.find_last_not_of('\n') + 1);
  for (const ParameterValue& value : values) {
    if (!value.sensitive) meant += to_text(value);
  }
  return fmt::format("{:016x}", hash_bytes(meant));
}

}  // namespace

Snapshot Snapshot::of(Server& server, const Draft& draft) {
  const std::vector<ParameterValue> values = load_values(server, draft.id);
  return {draft.id, server.vault.seal(to_text(values), context_of(draft.id)), digest_of(draft.text, values)};
}

Json Snapshot::bundle(Server& server, const Workspace& workspace, const std::string& draft_text) const {
  Contents contents = gather_contents(server, workspace, draft_text, draft);
  contents.values =
      parse_json(server.vault.unseal(sealed_parameters, context_of(draft))).get<std::vector<ParameterValue>>();
  return contents;
}

bool Snapshot::differs_from(Server& server, const Draft& current) const {
  const std::vector<ParameterValue> values = load_values(server, draft);
  return digest_of(current.text, values) != digest ||
         to_text(values) != server.vault.unseal(sealed_parameters, context_of(draft));
}

}  // namespace penstock::server
