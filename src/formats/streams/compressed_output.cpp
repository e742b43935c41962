#include "formats/streams/compressed_output.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "formats/resumable_encoder.h"
#include "formats/streams/backlog.h"
#include "formats/streams/input_stream.h"
#include "formats/streams/partial_file.h"

namespace penstock {
namespace {

constexpr size_t member_size = size_t{1} << 20;

class Member final : public Block {
 public:
  explicit Member(Compression compression) : compression_(compression) {}

 private:
  void encode() override { compress(compression_, plain.view(), encoded); }

  Compression compression_;
};

// Compresses what is written to it.
class CompressingFile final : public PartialFile {
 public:
  CompressingFile(Backlog& backlog, Compression compression)
      : members_(backlog, member_size), compression_(compression) {}

  File& to(File& out) {
    out_ = &out;
    return *this;
  }
  uint64_t size() const { return size_; }

  void write(std::string_view bytes) override {
    size_ += bytes.size();
    while (!bytes.empty()) {
      if (members_.room() == 0) members_.push(std::make_shared<Member>(compression_));
      const std::string_view part = bytes.substr(0, members_.room());
      members_.filling().append(part);
      bytes.remove_prefix(part.size());
      drain(false);
    }
  }

  // Even a file of no bytes has a member. Returns its size, and is ready for another file.
  uint64_t finish() {
    members_.push(std::make_shared<Member>(compression_));
    drain(true);
    return std::exchange(size_, 0);
  }

 private:
  void drain(bool all) {
    members_.drain(all, [&](const Block& member) { out_->write(member.encoded.view()); });
  }

  BlockQueue members_;
  Compression compression_;
  File* out_ = nullptr;
  uint64_t size_ = 0;
};

// What a compressed file holds, for reading at offsets that never go back.
class DecompressedFile final : public PartialFile {
 public:
  DecompressedFile(File& file, Compression compression) : stream_(file, false, "the output", {compression}) {}

  size_t read_at(uint64_t offset, std::span<char> into) override {
    if (offset < offset_) throw std::logic_error("a compressed file is read forwards");
    std::string passed(offset - offset_, '\0');
    stream_.read(passed);
    const size_t count = stream_.read(into);
    offset_ = offset + count;
    return count;
  }

 private:
  InputStream stream_;
  uint64_t offset_ = 0;
};

class CompressedFileEncoder final : public ResumableEncoder {
 public:
  CompressedFileEncoder(std::unique_ptr<ResumableEncoder> text, Backlog& backlog, Compression compression)
      : text_(std::move(text)), compression_(compression), file_(backlog, compression) {}

  bool fits(const HeaderPtr& header) override { return text_->fits(header); }
  void append(const HeaderPtr& header, std::string_view rows, File& out) override {
    text_->append(header, rows, file_.to(out));
  }
  void finish(File& out) override {
    text_->finish(file_.to(out));
    finished_size_ = file_.finish();
  }
  std::optional<uint64_t> plain_size() const override { return file_.size(); }

  HeaderPtr header_with(const HeaderPtr& header) override { return text_->header_with(header); }
  bool needs_rewrite() const override { return text_->needs_rewrite(); }
  void rewrite(File& written, File& out) override {
    DecompressedFile plain(written, compression_);
    text_->rewrite(plain, file_.to(out));
    finished_size_ = file_.finish();
  }

  void save(Buffer& state) const override {
    state.put(finished_size_);
    text_->save(state);
  }
  void restore(Unpacker& state) override {
    finished_size_ = state.get<uint64_t>();
    text_->restore(state);
  }
  void reopen(File& finished, uint64_t /*size*/, File& out) override {
    DecompressedFile plain(finished, compression_);
    text_->reopen(plain, finished_size_, file_.to(out));
  }

 private:
  std::unique_ptr<ResumableEncoder> text_;
  uint64_t finished_size_ = 0;  // Before compression.
  Compression compression_;
  CompressingFile file_;
};

class CompressedOutput final : public OutputFormat {
 public:
  CompressedOutput(std::unique_ptr<OutputFormat> text, Compression compression)
      : text_(std::move(text)), compression_(compression) {}

  bool has_header() const override { return text_->has_header(); }
  std::unique_ptr<RowEncoder> make_row_encoder(const RowShape& shape) const override {
    return text_->make_row_encoder(shape);
  }
  std::unique_ptr<FileEncoder> make_file_encoder() const override {
    return std::make_unique<CompressedFileEncoder>(ResumableEncoder::make(*text_), backlog_, compression_);
  }
  void work_off_backlog() const override { backlog_.work(); }

 private:
  std::unique_ptr<OutputFormat> text_;
  Compression compression_;
  mutable Backlog backlog_;
};

}  // namespace

std::unique_ptr<OutputFormat> compressed_output(std::unique_ptr<OutputFormat> text, Compression compression) {
  return std::make_unique<CompressedOutput>(std::move(text), compression);
}

}  // namespace penstock
