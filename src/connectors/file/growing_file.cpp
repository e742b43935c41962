#include "connectors/file/growing_file.h"

#include <utility>

namespace penstock {
namespace {

using More = FileDecoder::More;

// Looking for the end of a long record at each short pause would take quadratic time.
constexpr size_t long_record_size = size_t{256} << 10;
constexpr Duration long_record_pause = 50 * one_millisecond;

class GrowingReader final : public Reader {
 public:
  GrowingReader(FileScan& scan, std::function<bool(GrowingPiece&)> claim)
      : scan_(scan), claim_(std::move(claim)), rows_(scan) {}

  bool claim() override {
    const std::shared_ptr<const ChunkCutter> before = piece_.cutter;
    const bool claimed = claim_(piece_);
    if (piece_.cutter != before) rows_.leave_file();
    if (claimed) rows_.set_arrival(scan_.arrival());
    return claimed;
  }

  void read(ReadOutput& output) override {
    output.start_partition(piece_.partition);
    rows_.start_piece(piece_.label, output);
    rows_.decode(piece_.chunk, piece_.cutter->decoder());
  }

  std::optional<uint64_t> line_of(Position position) override {
    return rows_.line_in(piece_.chunk, piece_.first_line, position);
  }

 private:
  FileScan& scan_;
  std::function<bool(GrowingPiece&)> claim_;
  GrowingPiece piece_;
  FileRows rows_;
};

}  // namespace

GrowingFile::GrowingFile(File& file, bool is_stream, const FileLabel& label, const FormatOptions& options,
                         FileScan& scan, std::function<bool()> may_grow)
    : scan_(scan),
      stream_(file, is_stream, label.name,
              {options.compression.value_or(Compression::none), label.format->is_text, options.encoding,
               std::move(may_grow)}),
      cutter_(std::make_shared<ChunkCutter>(label.format->open(options, scan.request, label.name), label.name,
                                            scan.request.limits.max_record_size)) {}

void GrowingFile::resume(const CutPoint& point, uint64_t line) {
  stream_.skip(point.offset);
  cutter_->resume(point);
  line_ = line;
}

bool GrowingFile::next(GrowingPiece& piece) {
  const size_t wanted = scan_.chunk_size();
  while (!ended_) {
    piece.chunk.clear();
    char* start = piece.chunk.room(wanted);
    const size_t size = stream_.read({start, wanted});
    piece.chunk.commit(start + size);
    ended_ = size < wanted && stream_.ended();
    if (ended_) return (size > 0 || !cutter_->unfinished().empty()) && cut(piece, More::none);
    if (size > 0) last_growth_ = monotonic_ticks();
    const bool is_pause = size < wanted && (cutter_->unfinished().size() < long_record_size ||
                                            monotonic_ticks() - last_growth_ >= long_record_pause);
    if (size == 0 && !(is_untried_ && is_pause)) break;
    is_untried_ = !is_pause;
    if (cut(piece, is_pause ? More::paused : More::follows)) return true;
  }
  return false;
}

bool GrowingFile::cut(GrowingPiece& piece, More more) {
  piece.cutter = cutter_;
  cutter_->cut_next(piece.chunk, more);
  piece.first_line = line_ + count_lines(piece.chunk.skipped);
  line_ = piece.first_line + count_lines(piece.chunk.records);
  const bool any = !piece.chunk.records.empty();
  if ((any || more == More::none) && !std::exchange(noted_, true))
    scan_.notes.note_file(cutter_->decoder().header(), {});
  return any;
}

std::unique_ptr<Reader> make_growing_reader(FileScan& scan, std::function<bool(GrowingPiece&)> claim) {
  return std::make_unique<GrowingReader>(scan, std::move(claim));
}

}  // namespace penstock
