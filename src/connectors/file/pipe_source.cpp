// Standard input and pipes as live inputs.

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <utility>

#include "connectors/file/file_source.h"
#include "connectors/file/growing_file.h"
#include "connectors/file/input_files.h"
#include "data/packing.h"

namespace penstock {
namespace {

// Reads without waiting. Standard input stays in blocking mode, which other processes may share.
class Pipe final : public File {
 public:
  explicit Pipe(const InputFile& input)
      : name_(input.name()),
        descriptor_(input.path == FileSystem::standard_stream
                        ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : ::open(input.path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
    if (descriptor_ < 0) throw Error::from_errno("open", name_);
    // A fast writer can then fill whole chunks. It does no harm if this fails.
    ::fcntl(descriptor_, F_SETPIPE_SZ, 1 << 20);
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() override { ::close(descriptor_); }

  int descriptor() const { return descriptor_; }
  bool is_open() const { return is_open_; }

  size_t read(std::span<char> into) override {
    pollfd ready{.fd = descriptor_, .events = POLLIN};
    if (!is_open_ || ::poll(&ready, 1, 0) <= 0) return 0;
    const ssize_t count = ::read(descriptor_, into.data(), into.size());
    if (count < 0 && errno != EAGAIN && errno != EINTR) throw Error::from_errno("read", name_);
    is_open_ = count != 0;
    return count < 0 ? 0 : static_cast<size_t>(count);
  }
  size_t read_at(uint64_t /*offset*/, std::span<char> /*into*/) override { std::unreachable(); }
  void write(std::string_view /*bytes*/) override { std::unreachable(); }
  void sync() override {}

 private:
  std::string name_;
  int descriptor_;
  bool is_open_ = true;
};

class PipeSource final : public Source {
 public:
  explicit PipeSource(FileSourceConfig config) : config_(std::move(config)) {}

  std::string identity() const override { return "a pipe"; }
  // Only so that the positions of a later run's rows follow those of this one.
  void restore(const ConnectorState& state) override {
    if (state.saved) earlier_positions_ = Unpacker(*state.saved).get<uint64_t>();
  }
  Settle save(Buffer& state) override {
    state.put(label_.position_at(file_->reached().offset) - scan_->first_position());
    return {};
  }

  void open(const Scan& scan, DecodeRequest request, Surroundings& surroundings) override {
    const InputFile input = FileTree(config_, surroundings).list_all().at(0);
    if (input.format->open_table != nullptr) {
      throw Error::authoring(fmt::format("A {} file cannot be read until it is complete", input.format->name), {},
                             "Leave out --live, or watch a folder of such files.");
    }
    scan_.emplace(scan, std::move(request), surroundings);
    label_ = {input.name(), input.format, 0, scan_->first_position() + earlier_positions_};
    partition_.name = input.name();
    config_.options.compression = input.compression;
    pipe_.emplace(input);
    file_.emplace(*pipe_, true, label_, config_.options, *scan_, [this] { return pipe_->is_open(); });
  }

  std::unique_ptr<Reader> make_reader() override {
    return make_growing_reader(*scan_, [this](GrowingPiece& piece) {
      partition_.caught_up = !file_->next(piece);
      bytes_read_ = file_->bytes_taken();
      piece.label = label_;
      piece.label.modified = scan_->arrival();
      return !partition_.caught_up;
    });
  }

  Progress progress() const override { return {bytes_read_}; }
  Origin locate(Position position) override {
    return {label_.name, position < label_.start ? 0 : label_.offset_of(position)};
  }
  std::span<const Partition> partitions() override { return {&partition_, 1}; }
  std::optional<int> wake_descriptor() const override {
    return pipe_->is_open() ? std::optional(pipe_->descriptor()) : std::nullopt;
  }
  bool ended() const override { return file_->ended(); }
  std::vector<Diagnostic> warnings() const override { return scan_->notes.warnings(scan_->request, true); }
  std::vector<std::string> header() const override { return scan_->notes.header(); }

 private:
  FileSourceConfig config_;
  uint64_t earlier_positions_ = 0;
  std::optional<FileScan> scan_;
  FileLabel label_;
  Partition partition_;
  std::optional<Pipe> pipe_;
  std::optional<GrowingFile> file_;
  std::atomic<uint64_t> bytes_read_ = 0;
};

}  // namespace

std::unique_ptr<Source> make_pipe_source(FileSourceConfig config) {
  return std::make_unique<PipeSource>(std::move(config));
}

}  // namespace penstock
