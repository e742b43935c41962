#include "server/preview/tasks.h"

#include <map>

#include "base/units.h"
#include "server/api_error.h"
#include "server/guard/bundle.h"
#include "server/preview/answers.h"
#include "server/preview/inputs.h"

namespace penstock::server {
namespace {

using namespace preview;

constexpr uint64_t usual_tail_rows = 100;

SampleRange read_range(const Json& take) {
  SampleRange range{.rows = take.value("rows", take.contains("start") ? max_sample_rows : usual_sample_rows)};
  if (take.contains("from")) range.is_newest = take.at("from") == "newest";
  if (take.contains("duration")) range.duration = parse_duration(take.at("duration").get<std::string>());
  if (take.contains("start")) range.start = parse_time(take.at("start").get<std::string>());
  if (!range.start && (range.duration || take.contains("start")))
    throw Error::authoring("The sample's start is not a time", {}, "Write it as 2024-03-05T10:00:00Z.");
  return range;
}

Cursor read_cursor(const std::string& text) {
  const Json json = Json::parse(text, nullptr, false);
  if (!json.is_object() || !std::ranges::all_of(json, &Json::is_number_integer))
    throw Error::authoring("The cursor is not one that this server gave", {}, "Leave it out to start again.");
  return json.get<Cursor>();
}

class Answerer {
 public:
  explicit Answerer(const Json& request)
      : request_(request), store_(text("samples")), problems_(request.value("text", "")) {}

  Json check() {
    std::vector<StageCheck> stages;
    noting_errors([&] { stages = check_stages(draft_, problems_); });
    return check_json(stages, problems_, draft_.flow);
  }

  Json plan() {
    std::vector<PlanNode> nodes;
    const auto stage = request_.contains("stage") ? std::optional(text("stage")) : std::nullopt;
    noting_errors([&] { nodes = plan_nodes(draft_, stage, problems_); });
    return plan_json(nodes, problems_);
  }

  Json preview() {
    const PreviewRequest wanted{text("stage"), limit(), request_.value("refresh", false), clearance(), text("draft")};
    Preview result;
    noting_errors([&] { result = preview_stage(draft_, wanted, store_, problems_); });
    return preview_json(result, limit(), problems_);
  }

  Json sample() {
    SampledInput input = open_input();
    const Sample& taken = request_.contains("take") ? input.take(read_range(request_.at("take")))
                                                    : input.current(request_.value("refresh", false));
    const auto [capture, rejected] = input.rows_as_they_arrive(std::max<size_t>(limit(), usual_sample_rows));
    return {{"info", sample_info_json({input.name(), taken})},
            {"withheld", is_withheld(input)},
            {"fields", fields_json(capture)},
            {"rejected", rejected},
            {"rows", rows_json(capture, is_withheld(input) ? 0 : limit())}};
  }

  Json download() {
    SampledInput input = open_input();
    if (is_withheld(input))
      throw ApiError(Status::forbidden, "This sample has values that a mask hides", "Reveal them first.");
    input.current(false);
    return {{"file", rows_as_file(input.rows_as_they_arrive(SIZE_MAX).capture)}};
  }

  Json tail() {
    SampledInput input = open_input();
    const bool is_first_call = request_.value("cursor", "").empty();
    Json answer = {
        {"withheld", is_withheld(input)}, {"rows", Json::array()}, {"cursor", ""}, {"live", input.is_live()}};
    if (is_withheld(input)) return answer;
    Cursor cursor = is_first_call ? Cursor() : read_cursor(text("cursor"));
    const Sample& news = input.take_news(request_.value("limit", usual_tail_rows), cursor, is_first_call);
    answer["rows"] = rows_json(input.rows_as_they_arrive(SIZE_MAX).capture, SIZE_MAX);
    answer["cursor"] = to_text(cursor);
    if (news.records.empty() && !news.note.empty()) answer["note"] = news.note;
    return answer;
  }

  Json upload() {
    const Sample taken = read_upload(text("path"), text("name"), store_);
    store_.save(SampleStore::upload_key(text("draft"), text("input")), taken);
    return sample_info_json({text("input"), taken});
  }

 private:
  std::string text(const char* key) const { return request_.at(key); }
  size_t limit() const { return request_.value("limit", usual_sample_rows); }

  Clearance clearance() const {
    if (request_.at("is_viewer")) return Clearance::nothing;
    return request_.value("reveal", false) ? Clearance::rows : Clearance::fields;
  }

  bool is_withheld(const SampledInput& input) const {
    return clearance() != Clearance::rows && draft_.outline.ahead_of_masks(false).contains(input.index());
  }

  void open() {
    const auto note_outline = [&](flow::Item& document) { draft_.outline = Outline(document); };
    const auto note_places = [&](const flow::StageSpec& stage, const flow::Item& options) {
      if (stage.role == flow::Role::input) draft_.outline.note_places(stage.name.value, options, text("files"));
    };
    draft_.flow = open_bundle(request_.at("bundle"),
                              {.edit = note_outline, .edit_stage = note_places, .allow_unset_parameters = true});
  }

  SampledInput open_input() {
    open();
    return {draft_, text("input"), store_, text("draft")};
  }

  // Opens the draft for an action. A fault of the whole flow is a problem like any other.
  void noting_errors(const std::function<void()>& action) {
    try {
      open();
      action();
    } catch (const Error& error) {
      problems_.add(Level::error, error.diagnostic(), draft_.flow);
    }
  }

  const Json& request_;
  SampleStore store_;
  Problems problems_;
  OpenDraft draft_;
};

}  // namespace

void preview_task(const Json& request, Channel& server) {
  const std::map<std::string, Json (Answerer::*)()> operations = {
      {"checkDraft", &Answerer::check},   {"planDraft", &Answerer::plan},          {"previewStage", &Answerer::preview},
      {"sampleInput", &Answerer::sample}, {"downloadSample", &Answerer::download}, {"tailInput", &Answerer::tail},
      {"uploadSample", &Answerer::upload}};
  Answerer answerer(request);
  server.send(std::invoke(operations.at(request.at("operation")), answerer));
}

}  // namespace penstock::server
