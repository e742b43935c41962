#include "server/drafts/drafts.h"

#include <fmt/format.h>

#include "server/operations.h"
#include "server/parameters/values.h"
#include "server/router.h"

namespace penstock::server {
namespace {

bool is_taken(const Call& call, const std::string& name) {
  return call.server.store.first("SELECT 1 FROM drafts WHERE workspace = ? AND name = ?", {call.workspace.name, name})
      .has_value();
}

Response list_drafts(Call& call) {
  return json_response(call.server.store.all(
      "SELECT id, name, revision, created, updated, updated_by FROM drafts WHERE workspace = ? ORDER BY updated DESC",
      {call.workspace.name}));
}

Draft find_unchanged_draft(const Call& call) {
  Draft draft = find_draft(call);
  if (call.body.at("revision") == draft.revision) return draft;
  throw ApiError(Status::conflict, fmt::format("{} has saved this draft since you opened it", draft.updated_by),
                 "Load their version, or keep yours as a copy.");
}

Response save_draft(Call& call) {
  Store& store = call.server.store;
  Draft draft = find_unchanged_draft(call);
  const KeptFlow kept =
      keep_secrets(call.server, call.workspace, draft.id, call.body["text"].get<std::string>(), draft.text);
  store.transaction([&] {
    find_unchanged_draft(call);
    store_values(call.server, draft.id, kept.secrets);
    store.run("UPDATE drafts SET text = ?, revision = revision + 1, updated = ?, updated_by = ? WHERE id = ?",
              {kept.yaml, now_text(), call.caller.user, draft.id});
    draft = find_draft(call);
  });
  for (const auto& service : call.server.services()) service->draft_changed(call.workspace, draft.id);
  return json_response(draft);
}

Response rename_draft(Call& call) {
  const auto name = call.body["name"].get<std::string>();
  call.server.store.transaction([&] {
    const Draft draft = find_draft(call);
    if (name != draft.name && is_taken(call, name))
      throw ApiError(Status::conflict, fmt::format("There is a draft '{}' already", name));
    call.server.store.run("UPDATE drafts SET name = ? WHERE id = ?", {name, draft.id});
  });
  return json_response(find_draft(call));
}

Response duplicate_draft(Call& call) {
  const Draft original = find_draft(call);
  const Draft copy = create_draft(call, call.body.value("name", original.name + " copy"), original.text, original.text);
  copy_values(call.server, original.id, copy.id);
  return created(copy);
}

Response export_draft(Call& call) {
  Draft draft = find_draft(call);
  return download(draft.name + ".flow.yaml", std::move(draft.text));
}

}  // namespace

Draft find_draft(Server& server, const Workspace& workspace, const std::string& id) {
  const auto row = server.store.first("SELECT * FROM drafts WHERE workspace = ? AND id = ?", {workspace.name, id});
  if (!row) throw ApiError(Status::not_found, "There is no such draft", "It may have been deleted.");
  return row->get<Draft>();
}

Draft find_draft(const Call& call) { return find_draft(call.server, call.workspace, call.path("draft")); }

Draft create_draft(const Call& call, const std::string& name, const std::string& text, std::string_view saved) {
  const std::string id = new_id();
  const KeptFlow kept = keep_secrets(call.server, call.workspace, id, text, saved);
  call.server.store.transaction([&] {
    std::string free = name;
    for (int number = 2; is_taken(call, free); ++number) free = fmt::format("{} {}", name, number);
    call.server.store.run("INSERT INTO drafts VALUES (?1, ?2, ?3, ?6, 1, ?4, ?4, ?5)",
                          {id, call.workspace.name, free, now_text(), call.caller.user, kept.yaml});
    store_values(call.server, id, kept.secrets);
  });
  return find_draft(call.server, call.workspace, id);
}

void delete_draft(Server& server, const Workspace& workspace, const std::string& id) {
  for (const auto& service : server.services()) service->deleting_draft(workspace, id);
  server.store.run("DELETE FROM drafts WHERE workspace = ? AND id = ?", {workspace.name, id});
}

void add_draft_operations(Router& router) {
  router.on("listDrafts", list_drafts);
  router.on("createDraft", [](Call& call) {
    return created(create_draft(call, call.body["name"].get<std::string>(), call.body.value("text", "penstock: 1\n")));
  });
  router.on("getDraft", [](Call& call) { return json_response(find_draft(call)); });
  router.on("saveDraft", save_draft);
  router.on("renameDraft", rename_draft);
  router.on("deleteDraft", [](Call& call) {
    delete_draft(call.server, call.workspace, find_draft(call).id);
    return no_content();
  });
  router.on("duplicateDraft", duplicate_draft);
  router.on("exportDraft", export_draft);
}

}  // namespace penstock::server
