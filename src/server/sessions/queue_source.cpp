#include "server/sessions/queue_source.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/text.h"
#include "plan/time_faults.h"

namespace penstock::server {
namespace {

// A source for a job of one thread, which is its own reader.
class OwnSource : public Source {
 public:
  explicit OwnSource(StageRun& run) : run_(run) {}

  std::unique_ptr<Reader> make_reader() final { return std::make_unique<OwnReader>(*this); }
  Progress progress() const final { return {}; }
  Origin locate(Position /*position*/) override { return {}; }
  std::vector<Diagnostic> warnings() const final { return {}; }
  std::vector<std::string> header() const override { return {}; }
  bool ended() const final {
    const std::scoped_lock lock(run_.board.mutex);
    return run_.has_ended;
  }

 protected:
  virtual bool claim() = 0;
  virtual void read(ReadOutput& output) = 0;

  StageRun& run_;

 private:
  class OwnReader final : public Reader {
   public:
    explicit OwnReader(OwnSource& source) : source_(source) {}
    bool claim() override { return source_.claim(); }
    void read(ReadOutput& output) override { source_.read(output); }

   private:
    OwnSource& source_;
  };
};

class QueueSource final : public OwnSource {
 public:
  QueueSource(StageRun& run, Queue& queue, std::string from, QueueUse use)
      : OwnSource(run), queue_(queue), from_(std::move(from)), use_(std::move(use)) {}
  QueueSource(const QueueSource&) = delete;
  QueueSource& operator=(const QueueSource&) = delete;

  std::string identity() const override { return "queue from " + fold_name(from_); }

  void open(const Scan& /*scan*/, DecodeRequest request, Surroundings& /*surroundings*/) override {
    builder_.emplace(request.plan_width, use_.form->columns, request.batch_size);
    const std::scoped_lock lock(run_.board.mutex);
    if (queue_.table_is_whole && (queue_.has_work() || !use_.is_table)) {
      queue_.table.clear();
      queue_.table_is_whole = false;
    }
    replayed_ = 0;
    is_at_end_ = false;
  }

  bool changed() override {
    const std::scoped_lock lock(run_.board.mutex);
    return queue_.has_work();
  }

  std::span<const Partition> partitions() override {
    const std::scoped_lock lock(run_.board.mutex);
    partitions_ = queue_.partitions;
    if (partitions_.empty()) partitions_.push_back({.name = from_});
    for (Partition& partition : partitions_) partition.caught_up &= queue_.rows().empty();
    return partitions_;
  }

  std::optional<int> wake_descriptor() const override { return queue_.wakeup.descriptor(); }

  std::vector<std::string> header() const override {
    const std::scoped_lock lock(run_.board.mutex);
    return queue_.header;
  }

  // As far as the attributes of the rows at hand tell.
  Origin locate(Position position) override {
    if (!use_.form->has_originals) return {};
    const auto row = std::ranges::find(rows_, position, &QueuedRow::position);
    if (row == rows_.end()) return {};
    const OwnedValue attributes = RowViewer(row->form).view(*row).attributes;
    Origin origin;
    for (const auto& [name, value] : fields_of(attributes.get())) {
      if ((name == "_file" || name == "_topic") && value.is_textual()) origin.source = value.bytes();
      if (name == "_offset" && value.type() == Type::integer) origin.offset = value.bits();
    }
    return origin;
  }

  // A step such as TOP ends before its input does. The rest must not start it again.
  ~QueueSource() override {
    const std::scoped_lock lock(run_.board.mutex);
    if (!use_.is_live && !is_at_end_ && builder_) run_.unfinished.push_back(&queue_);
  }

 private:
  bool claim() override {
    rows_.clear();
    std::unique_lock lock(run_.board.mutex);
    if (!use_.is_live) return claim_bounded(lock);
    if (run_.is_cancelled || run_.has_ended) return false;
    run_.has_ended = take();
    return !rows_.empty();
  }

  // Comes back with no rows now and then, so that the job can show its figures.
  bool claim_bounded(std::unique_lock<std::mutex>& lock) {
    Board& board = run_.board;
    if (is_at_end_ || (run_.is_cancelled && run_.commits_when_cancelled)) return false;
    if (run_.is_cancelled) run_.wait_for_turn(lock);
    if (!run_.is_paused && replayed_ < queue_.table.size()) {
      const size_t count = std::min<size_t>(queue_.table.size() - replayed_, builder_->capacity());
      rows_.append_range(std::span(queue_.table).subspan(replayed_, count));
      replayed_ += count;
      return true;
    }
    if (!run_.is_paused) is_at_end_ = queue_.table_is_whole || take();
    if (use_.is_table && (is_at_end_ || !rows_.empty())) {
      queue_.table.append_range(rows_);
      queue_.table_is_whole = is_at_end_;
      replayed_ = queue_.table.size();
    }
    if (is_at_end_ || !rows_.empty() || run_.is_paused) {
      board.waits_for.erase(run_.name);
    } else if (std::exchange(board.waits_for[run_.name], queue_.writer) != queue_.writer) {
      board.changed.notify_all();
    }
    if (!is_at_end_ && rows_.empty()) board.changed.wait_for(lock, std::chrono::milliseconds(200));
    return !is_at_end_;
  }

  // True at an end.
  bool take() {
    const bool was_full = queue_.is_full();
    const bool is_end = queue_.take(builder_->capacity(), rows_);
    run_.rows_in += rows_.size();
    if (was_full && !queue_.is_full()) run_.board.changed.notify_all();
    return is_end;
  }

  void read(ReadOutput& output) override {
    if (rows_.empty()) return;
    const RowForm& form = *use_.form;
    output.start_partition(run_.partition = rows_.front().partition);
    builder_->clear();
    originals_.clear();
    for (const QueuedRow& row : rows_) {
      if (use_.needs_order && !form.verdict && row.time < run_.watermark) {
        output.reject_record(row.position, "", describe(Watermark::Fault::behind_watermark));
        continue;
      }
      Unpacker values(builder_->arena().copy(row.form == use_.form ? row.packed : translated(row)));
      for (size_t i = 0; i < form.columns.size(); ++i) builder_->cell(i) = values.value();
      if (form.has_originals) originals_.push_back(values.value());
      if (use_.needs_order && form.verdict) judge(builder_->cell(*form.verdict));
      builder_->end_row(row.time, row.position);
    }
    Batch batch = builder_->batch();
    if (form.has_originals && std::ranges::none_of(originals_, &Value::is_null)) batch.originals = originals_.data();
    output.emit(batch);
  }

  // Its input judged it by its own watermark, but another's may have gone ahead while it was quiet.
  void judge(Value& verdict) const {
    if (verdict.type() != Type::time || verdict.as_time() >= run_.watermark) return;
    verdict = run_.plan->plan().tolerances.action == LateAction::adjust
                  ? Value::time(run_.watermark)
                  : Value::integer(std::to_underlying(Watermark::Fault::behind_watermark));
  }

  std::string_view translated(const QueuedRow& row) {
    if (std::exchange(translated_form_, row.form) != row.form) translator_.emplace(row.form, use_.form);
    return translator_->translate(row);
  }

  Queue& queue_;
  std::string from_;
  QueueUse use_;
  std::optional<BatchBuilder> builder_;
  std::vector<QueuedRow> rows_;
  std::vector<Value> originals_;
  std::vector<Partition> partitions_;
  size_t replayed_ = 0;  // Of the table.
  bool is_at_end_ = false;
  RowFormPtr translated_form_;
  std::optional<RowTranslator> translator_;
};

class ClockSource final : public OwnSource {
 public:
  ClockSource(StageRun& run, std::vector<const Queue*> queues) : OwnSource(run), queues_(std::move(queues)) {}

  std::string identity() const override { return "clock"; }
  void open(const Scan& /*scan*/, DecodeRequest request, Surroundings& /*surroundings*/) override {
    builder_.emplace(request.plan_width, std::vector<ColumnId>(), 1);
  }
  // It is never caught up, so that time does not move on without it.
  std::span<const Partition> partitions() override { return {&only_, 1}; }

  void restore(const ConnectorState& state) override {
    if (state.saved) run_.watermark = Unpacker(*state.saved).get<Time>();
  }
  Settle save(Buffer& state) override {
    state.put(run_.watermark);
    return {};
  }

 private:
  bool claim() override {
    const std::scoped_lock lock(run_.board.mutex);
    run_.watermark = std::max(run_.watermark, watermark_of(queues_));
    return std::exchange(told_, run_.watermark) != run_.watermark;
  }

  void read(ReadOutput& output) override {
    builder_->clear();
    builder_->end_row(told_, 0);
    output.emit(builder_->batch());
  }

  std::vector<const Queue*> queues_;
  Partition only_{.name = "an earlier stage"};
  std::optional<BatchBuilder> builder_;
  Time told_ = 0;
};

}  // namespace

std::unique_ptr<Source> make_queue_source(StageRun& run, Queue& queue, std::string from, QueueUse use) {
  return std::make_unique<QueueSource>(run, queue, std::move(from), std::move(use));
}

Time watermark_of(std::span<const Queue* const> queues) {
  std::optional<Time> held_at;
  Time furthest = 0;
  for (const Queue* queue : queues) {
    furthest = std::max(furthest, queue->watermark);
    if (!queue->is_quiet || queue->has_work()) held_at = std::min(held_at.value_or(end_of_time), queue->watermark);
  }
  return held_at.value_or(furthest);
}

std::unique_ptr<Source> make_clock_source(StageRun& run, std::vector<const Queue*> queues) {
  return std::make_unique<ClockSource>(run, std::move(queues));
}

}  // namespace penstock::server
