#pragma once

#include <optional>
#include <string>

#include "server/preview/sampling.h"
#include "server/preview/trial.h"

namespace penstock::server::preview {

// One of a draft's inputs, and its sample.
class SampledInput {
 public:
  // Both outlive it. Throws an authoring Error if the stage is no input.
  SampledInput(const OpenDraft& draft, const std::string& name, const SampleStore& store, std::string_view draft_id);

  const std::string& name() const { return draft_.outline.stages()[index_].name; }
  Outline::Index index() const { return index_; }
  bool has_upload() const { return sample_ && !sample_->file_name.empty(); }
  // Whether a job would read it without end.
  bool is_live() const;

  // These throw if the input is not set up or cannot be read. What they give lasts until the next call.
  // Its upload, else the sample that was last taken with its options, else a new one.
  const Sample& current(bool refresh);
  const Sample& take(const SampleRange& range);
  // The newest records that follow the cursor, which are not stored.
  const Sample& take_news(uint64_t rows, Cursor& cursor, bool is_first_call);

  // Makes the flow's stage read the upload, whatever its other options say.
  void use_upload(flow::Flow& flow) const;
  // The rows of the sample that was last given, before any option about fields applies.
  struct Rows {
    Capture capture;
    uint64_t rejected = 0;
  };
  Rows rows_as_they_arrive(size_t limit) const;

 private:
  flow::Flow for_reading() const;
  Sample read(flow::Flow reading, const SampleRange& range, Cursor* cursor) const;
  void keep_in_range(std::vector<SampledRecord>& records, const SampleRange& range) const;
  void read_upload_with(flow::Flow& flow, const flow::Item& options) const;

  const OpenDraft& draft_;
  const SampleStore& store_;
  Outline::Index index_;
  std::string upload_key_;
  std::optional<Sample> sample_;
};

// Reads a file as a sample. Its format is the one that `file_name` tells.
Sample read_upload(const std::string& path, const std::string& file_name, const SampleStore& store);

}  // namespace penstock::server::preview
