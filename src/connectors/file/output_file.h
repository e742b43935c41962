#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connectors/file/temporaries.h"
#include "formats/resumable_encoder.h"

namespace penstock {

// What the files of one output share.
struct OutputSite {
  const OutputFormat& format;
  bool can_be_cut = false;  // A file holds each row as soon as it is appended, so any length of it can be resumed.
  Surroundings& surroundings;
  Temporaries* temporaries = nullptr;  // Null unless the job checkpoints.
};

// A finished file with a name of the user's choosing. Rows of later runs are added to a copy of it.
struct FinishedFile {
  std::string temporary;  // Its name until it is committed.
  uint64_t size = 0;
  uint64_t rows = 0;
  Buffer encoder_state;

  // Where it is now; empty if it was taken away. Throws if it has changed.
  std::optional<std::string> find(const std::string& path, FileSystem& files) const;
};

// One file, or a stream, while rows are being added to it.
//
// If it cannot be cut, a job that checkpoints also puts the rows in a spool. Checkpoints then refer to that, and
// recovery encodes it afresh.
class OutputFile {
 public:
  // What `save` wrote.
  struct Saved {
    Saved(Temporaries& temporaries, Unpacker& in);

    std::string path;
    uint64_t rows = 0;
    Time started = 0;
    bool is_spooled = false;
    std::unique_ptr<PendingFile> kept;  // The file or its spool. Null for a stream that has had all its rows.
    Buffer encoder_state;
  };

  // It starts with the rows of `earlier`, if there is one.
  OutputFile(const OutputSite& site, const std::string& path, const FinishedFile* earlier);
  OutputFile(const OutputSite& site, Saved saved, const FinishedFile* earlier);

  FileEncoder& encoder() { return *encoder_; }
  bool is_stream() const { return file_->is_stream(); }
  bool can_be_rewritten() const { return !is_stream() || draft_; }
  uint64_t rows() const { return rows_; }
  // Before compression.
  uint64_t size() const { return encoder_->plain_size().value_or(file_->size()); }
  Time started() const { return started_; }

  // Takes rows that the encoder has admitted.
  void append(const HeaderPtr& header, std::string_view rows, uint64_t count);
  // Keeps what is appended to a stream from its reader, or lets it all through.
  void hold(bool held);
  void flush() { file_->flush(); }
  // Gives up descriptors and buffers until the next rows.
  void rest();

  // Whether recovery needs `save`: a stream that has had all its rows does not.
  bool has_state() const { return !is_stream() || spool_; }
  void save(Buffer& out);

  // Gives up the whole file, which is not yet synced. `record` may be null.
  std::unique_ptr<PendingFile> finish(FinishedFile* record);
  // Instead of `finish`: ends a stream, and lets its reader have everything.
  void finish_stream();

 private:
  void start(const std::string& path, const FinishedFile* earlier);
  std::unique_ptr<PendingFile> create(const std::string& path) const;
  File& out() const { return draft_ ? *draft_ : *file_; }
  void spool(const HeaderPtr& header, std::string_view rows);
  void encode_spool();
  void discard_spool();

  const OutputSite& site_;
  std::unique_ptr<ResumableEncoder> encoder_;
  std::unique_ptr<PendingFile> file_;
  std::unique_ptr<File> draft_;  // Takes the place of a stream until it is known what that will hold.
  std::unique_ptr<PendingFile> spool_;
  HeaderPtr spooled_header_;
  uint64_t rows_ = 0;
  Time started_ = 0;
};

}  // namespace penstock
