#include "server/operations.h"

#include <condition_variable>
#include <thread>

#include "base/file_system.h"
#include "server/api_error.h"
#include "server/drafts/drafts.h"
#include "server/guard/bundle.h"
#include "server/preview/sample.h"
#include "server/router.h"
#include "server/server.h"
#include "server/worker/worker_process.h"

namespace penstock::server {
namespace {

using preview::SampleStore;

constexpr Duration worker_patience = 90 * one_second;

// Keeps raw data from staying on disk after it has expired, or its draft has gone.
class SampleSweeper final : public Service {
 public:
  explicit SampleSweeper(const Server& server) : workspaces_folder_(server.data_folder + "workspaces/") {}

  void start() override {
    thread_ = std::jthread([this](const std::stop_token& stop) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      for (std::condition_variable_any never; !stop.stop_requested();) {
        sweep();
        never.wait_for(lock, stop, std::chrono::hours(1), [] { return false; });
      }
    });
  }

  void deleting_draft(const Workspace& workspace, const std::string& draft_id) override {
    SampleStore(workspace.samples_folder()).remove_uploads(draft_id);
  }

 private:
  void sweep() const {
    try {
      if (!local_file_system().status(workspaces_folder_)) return;
      for (const std::string& folder : local_file_system().list(workspaces_folder_))
        SampleStore(Workspace{.folder = as_folder(folder)}.samples_folder()).sweep();
    } catch (const Error& error) {
      log(std::string("Old samples could not be removed: ") + error.what());
    }
  }

  std::string workspaces_folder_;
  std::jthread thread_;
};

Json ask(const Call& call, const char* operation, const Draft& draft, Json request) {
  request["operation"] = operation;
  request["draft"] = draft.id;
  request["files"] = call.workspace.files_folder();
  request["samples"] = call.workspace.samples_folder();
  request["is_viewer"] = call.role < Role::editor;
  return ask_worker("preview", request, worker_patience);
}

// Has a worker do an operation on the draft's text, or on the one that the call brings.
Json ask_about_draft(const Call& call, const char* operation) {
  const Draft draft = find_draft(call);
  Json request = call.body;
  const std::string text = request.value("text", draft.text);
  if (call.role < Role::editor && text != draft.text)
    throw ApiError(Status::forbidden, "A viewer can only look at a draft as it is saved", "Reload the draft.");
  if (call.role < Role::editor && request.value("reveal", false))
    throw ApiError(Status::forbidden, "A viewer cannot see values before their mask", "Ask an editor.");
  request["text"] = text;
  request["bundle"] = bundle_flow(call.server, call.workspace, text, draft.id);
  return ask(call, operation, draft, std::move(request));
}

Response download_sample(const Call& call) {
  return download(call.body.at("input").get<std::string>() + ".json",
                  ask_about_draft(call, "downloadSample").at("file").get<std::string>());
}

Response upload_sample(const Call& call) {
  const Draft draft = find_draft(call);
  const preview::Scratch scratch(SampleStore(call.workspace.samples_folder()));
  const std::unique_ptr<File> file = local_file_system().create(scratch.path, FileSystem::private_permissions);
  call.read_body([&](std::string_view bytes) { file->write(bytes); });
  Json request = call.query;
  request["path"] = scratch.path;
  return json_response(ask(call, "uploadSample", draft, std::move(request)));
}

Response remove_upload(const Call& call) {
  SampleStore(call.workspace.samples_folder())
      .remove(SampleStore::upload_key(find_draft(call).id, call.query.at("input").get<std::string>()));
  return no_content();
}

}  // namespace

void add_preview_operations(Router& router) {
  router.server.add_service<SampleSweeper>(router.server);
  for (const char* operation : {"checkDraft", "planDraft", "previewStage", "sampleInput", "tailInput"})
    router.on(operation, [operation](Call& call) { return json_response(ask_about_draft(call, operation)); });
  router.on("downloadSample", download_sample);
  router.on("uploadSample", upload_sample);
  router.on("removeUploadedSample", remove_upload);
}

}  // namespace penstock::server
