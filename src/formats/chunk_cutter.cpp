#include "formats/chunk_cutter.h"

#include <fmt/format.h>

#include <utility>

#include "base/units.h"

namespace penstock {

ChunkCutter::ChunkCutter(std::unique_ptr<FileDecoder> decoder, std::string file_name, size_t max_record_size)
    : decoder_(std::move(decoder)), file_name_(std::move(file_name)), max_record_size_(max_record_size) {}

void ChunkCutter::cut(Chunk& chunk, uint32_t turn, bool last) {
  chunk.records = chunk.skipped = {};
  for (uint32_t now = 0; (now = turn_) != turn; turn_.wait(now)) {
    if (now == failed) return;
  }
  cut_next(chunk, last ? FileDecoder::More::none : FileDecoder::More::follows);
  finished_ = last;
  turn_.compare_exchange_strong(turn, turn + 1);
  turn_.notify_all();
}

void ChunkCutter::give_up() {
  turn_ = failed;
  turn_.notify_all();
}

void ChunkCutter::resume(const CutPoint& point) {
  unfinished_offset_ = point.offset;
  resumed_ = point.offset > 0 || !point.learnt.empty();
  if (resumed_) decoder_->resume(Buffer(point.learnt).view());
}

CutPoint ChunkCutter::reached() const {
  return {unfinished_offset_, resumed_ || unfinished_offset_ > 0 ? decoder_->learnt() : ""};
}

void ChunkCutter::cut_next(Chunk& chunk, FileDecoder::More more) {
  using More = FileDecoder::More;
  chunk.records = chunk.skipped = {};
  const size_t size = unfinished_.size() + chunk.size();
  // A little beyond the limit, since it does not count what lies between records.
  if (more != More::none && size > max_record_size_ + Chunk::headroom * 8) more = More::too_long;
  // Trying a long record again only once it has doubled keeps the work linear.
  const bool worth_trying = more != More::follows || size >= 2 * size_when_last_tried_;
  char* start = chunk.bytes_.data() + Chunk::headroom;
  if (unfinished_.size() <= Chunk::headroom && worth_trying) {
    start -= unfinished_.size();
    unfinished_.view().copy(start, unfinished_.size());
  } else {
    unfinished_.append({start, chunk.size()});
    if (!worth_trying) return;
    chunk.joined_.swap(unfinished_);
    start = chunk.joined_.data();
  }
  start[size] = '\0';

  const Frame frame = decoder_->frame({start, size}, more);
  if (frame.end == 0 && more == More::too_long) {
    throw long_record_error("byte", unfinished_offset_, file_name_, max_record_size_);
  }
  size_when_last_tried_ = frame.end == 0 ? size : 0;
  unfinished_.clear();
  unfinished_.append({start + frame.end, start + size});
  start[frame.end] = '\0';
  chunk.records = {start + frame.start, start + frame.end};
  chunk.skipped = {start, frame.start};
  chunk.offset = unfinished_offset_ + frame.start;
  unfinished_offset_ += frame.end;
}

Error long_record_error(std::string_view unit, uint64_t offset, const std::string& file_name, size_t limit) {
  return Error::failure(fmt::format("The record at {} {} of {} is over the limit of {}", unit, format_count(offset),
                                    file_name, format_size(limit)),
                        "If it is meant to be that long, raise the limit with --set max_record_size=SIZE.");
}

}  // namespace penstock
