#include <fmt/format.h>

#include <filesystem>

#include "base/error.h"
#include "base/file_system.h"
#include "server/accounts/accounts.h"
#include "server/drafts/drafts.h"
#include "server/operations.h"
#include "server/router.h"

namespace penstock::server {
namespace {

Response describe(const Workspace& workspace, int status = 200) {
  return json_response({{"name", workspace.name},
                        {"files_folder", workspace.files_folder()},
                        {"allowed_folders", workspace.allowed_folders}},
                       status);
}

Response add_workspace(Call& call) {
  const auto name = call.body["name"].get<std::string>();
  create_workspace(call.server, name);
  return describe(call.server.workspace(name), 201);
}

Response delete_workspace(Call& call) {
  Store& store = call.server.store;
  const Workspace& workspace = call.workspace;
  if (!store.first("SELECT 1 FROM workspaces WHERE name <> ?", {workspace.name}))
    throw ApiError(Status::conflict, "The server needs a workspace", "Make another first.");
  for (const Json& draft : store.all("SELECT id FROM drafts WHERE workspace = ?", {workspace.name}))
    delete_draft(call.server, workspace, draft["id"].get<std::string>());
  for (const auto& service : call.server.services()) service->deleting_workspace(workspace);
  // The folder goes first: a later workspace of this name must not inherit it.
  std::filesystem::remove_all(workspace.folder);
  store.run("DELETE FROM workspaces WHERE name = ?", {workspace.name});
  return no_content();
}

std::string allowable_folder(Server& server, const std::string& path) {
  FileSystem& files = local_file_system();
  const auto status = path.starts_with('/') && !path.contains('\0') ? files.status(path) : std::nullopt;
  if (!status || status->kind != FileStatus::Kind::folder) {
    throw ApiError(Status::unprocessable, fmt::format("The server has no folder {}", path),
                   "Give its whole path, starting with a slash.");
  }
  std::string folder = as_folder(files.resolve(path));
  if (folder.starts_with(server.data_folder))
    throw ApiError(Status::unprocessable, fmt::format("{} holds the server's own data, which no flow may reach", path));
  if (server.store.first("SELECT 1 FROM key_files WHERE instr(path, ?) = 1", {folder}))
    throw ApiError(Status::unprocessable, fmt::format("{} holds the server's TLS key, which no flow may reach", path));
  return folder;
}

Response set_allowed_folders(Call& call) {
  Json folders = Json::array();
  for (const Json& path : call.body["folders"])
    folders.push_back(allowable_folder(call.server, path.get<std::string>()));
  call.server.store.run("UPDATE workspaces SET allowed_folders = ? WHERE name = ?",
                        {to_text(folders), call.workspace.name});
  return describe(call.server.workspace(call.workspace.name));
}

Response list_members(Call& call) {
  return json_response(
      call.server.store.all("SELECT user, role FROM members WHERE workspace = ? ORDER BY user", {call.workspace.name}));
}

Response set_member(Call& call) {
  call.server.store.run("INSERT OR REPLACE INTO members VALUES (?, ?, ?)",
                        {call.workspace.name, user_or_first_owner(call.server, call.path("user")), call.body["role"]});
  return no_content();
}

Response remove_member(Call& call) {
  call.server.store.run("DELETE FROM members WHERE workspace = ? AND user = ?",
                        {call.workspace.name, call.path("user")});
  return no_content();
}

}  // namespace

void keep_key_from_flows(Server& server, const std::string& key_file) {
  const std::string path = local_file_system().resolve(key_file);
  for (const Json& row : server.store.all("SELECT name FROM workspaces")) {
    Workspace workspace = server.workspace(row["name"].get<std::string>());
    if (path.starts_with(server.data_folder)) workspace.allowed_folders.clear();
    workspace.allowed_folders.push_back(workspace.files_folder());
    for (const std::string& folder : workspace.allowed_folders) {
      if (!path.starts_with(folder)) continue;
      throw Error::authoring(fmt::format("The flows of the workspace '{}' could read the TLS key", workspace.name), {},
                             fmt::format("Move it out of {}.", folder));
    }
  }
  server.store.run("INSERT OR IGNORE INTO key_files VALUES (?)", {path});
}

void add_workspace_operations(Router& router) {
  router.on("createWorkspace", add_workspace);
  router.on("getWorkspace", [](Call& call) { return describe(call.workspace); });
  router.on("deleteWorkspace", delete_workspace);
  router.on("setAllowedFolders", set_allowed_folders);
  router.on("listMembers", list_members);
  router.on("setMember", set_member);
  router.on("removeMember", remove_member);
}

}  // namespace penstock::server
